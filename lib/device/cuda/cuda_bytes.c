/* Products of bytes, in tiles that are packed for cuBLAS. */
#include "device/cuda/cuda_device.h"
#include "device/gpu/gpu_tile.h"
#include "kernels/cuda/bytes.h"

enum {
    PADDING = 32, /* of every size: cuBLAS demands 4, and its best kernels 16 */
    LEAST_EDGE = 32,
    MOST_EDGE = 2048, /* makes 256 blocks of 128 by 128, more than a card has multiprocessors */
    DEPTH_IN_EDGES = 4,
};

struct tiling {
    struct cuda_stream *stream;
    const struct gpu_product *product;
    size_t edge;
    struct gpu_region a; /* packed */
    struct gpu_region b;
    struct gpu_region c;
};

/* With room for the line of ones. */
static size_t padded_lines(size_t lines)
{
    return size_round_up(lines + 1, PADDING);
}

static uint offset_of(const struct gpu_matrix *matrix)
{
    return matrix->dtype == DTYPE_U8 ? 128 : 0;
}

/* The three packed tiles take about 12 bytes for each element of C's. */
static size_t edge_for(const struct gpu *gpu)
{
    size_t edge = MOST_EDGE;

    while (edge > LEAST_EDGE && 12 * edge * edge > cuda_product_room(gpu))
        edge /= 2;
    return edge;
}

/* Sizes are multiples of PADDING squared, so every region is aligned. */
static int make_room(struct tiling *tiling)
{
    struct cuda_stream *stream = tiling->stream;
    const struct gpu_product *product = tiling->product;
    size_t rows = padded_lines(size_min(product->rows, tiling->edge));
    size_t columns = padded_lines(size_min(product->columns, tiling->edge));
    size_t depth = size_round_up(size_min(product->depth, DEPTH_IN_EDGES * tiling->edge), PADDING);
    size_t size = (rows + columns) * depth + rows * columns * sizeof(int32_t);

    if (!stream->packed || stream->packed->size < size) {
        if (cuda_enter(stream->stream.gpu) < 0 ||
            CUDA_CALL(cuStreamSynchronize, stream->handle) < 0)
            return -1;
        cuda_buffer_free(stream->packed);
        stream->packed = cuda_buffer_new(stream->stream.gpu, size);
        if (!stream->packed)
            return -1;
    }
    tiling->a = (struct gpu_region){stream->packed, 0, rows * depth};
    tiling->b = (struct gpu_region){stream->packed, rows * depth, columns * depth};
    tiling->c = (struct gpu_region){stream->packed, (rows + columns) * depth,
                                    rows * columns * sizeof(int32_t)};
    return 0;
}

static int pack(struct cuda_stream *stream, const struct gpu_matrix *matrix, bool across,
                struct span lines, struct span terms, struct gpu_region to)
{
    bytes_pack_arguments arguments = {
        .first = (uint)(across ? terms.first * matrix->stride + lines.first
                               : lines.first * matrix->stride + terms.first),
        .stride = (uint)matrix->stride,
        .across = across,
        .offset = offset_of(matrix),
        .lines = (uint)lines.count,
        .depth = (uint)terms.count,
        .padded_lines = (uint)padded_lines(lines.count),
        .padded_depth = (uint)size_round_up(terms.count, PADDING),
    };
    struct gpu_launch launch = {
        .kernel = "bytes_pack",
        .threads = (size_t)arguments.padded_lines * arguments.padded_depth / 16,
        .arguments = &arguments,
        .arguments_size = sizeof arguments,
        .regions = {matrix->region, to},
    };
    return cuda_launch(&stream->stream, &launch);
}

/* With B's part packed already. */
static int multiply_tile(const struct tiling *tiling, struct span rows, struct span terms,
                         struct span columns)
{
    const struct gpu_product *whole = tiling->product;
    size_t depth = size_round_up(terms.count, PADDING);
    struct gpu_product packed = {
        .a = {tiling->a, DTYPE_I8, depth, false},
        .b = {tiling->b, DTYPE_I8, depth, true},
        .c = {tiling->c, DTYPE_I32, padded_lines(columns.count), false},
        .rows = padded_lines(rows.count),
        .depth = depth,
        .columns = padded_lines(columns.count),
    };
    bytes_finish_arguments arguments = {
        .first = (uint)(rows.first * whole->columns + columns.first),
        .stride = (uint)whole->columns,
        .rows = (uint)rows.count,
        .columns = (uint)columns.count,
        .padded_columns = (uint)packed.columns,
        .depth = (uint)terms.count,
        .a_offset = offset_of(&whole->a),
        .b_offset = offset_of(&whole->b),
        .accumulate = whole->accumulate || terms.first > 0,
    };
    struct gpu_launch finish = {
        .kernel = "bytes_finish",
        .threads = rows.count * columns.count,
        .arguments = &arguments,
        .arguments_size = sizeof arguments,
        .regions = {tiling->c, whole->c.region},
    };

    if (pack(tiling->stream, &whole->a, whole->a.transposed, rows, terms, tiling->a) < 0 ||
        cuda_blas_multiply(tiling->stream, &packed) < 0)
        return -1;
    return cuda_launch(&tiling->stream->stream, &finish);
}

static int multiply_panel(const struct tiling *tiling, struct span terms, struct span columns)
{
    const struct gpu_product *whole = tiling->product;
    struct span all = {0, whole->rows};

    if (pack(tiling->stream, &whole->b, !whole->b.transposed, columns, terms, tiling->b) < 0)
        return -1;
    for (struct span rows = {0}; gpu_next_part(&rows, all, tiling->edge);) {
        if (multiply_tile(tiling, rows, terms, columns) < 0)
            return -1;
    }
    return 0;
}

int cuda_bytes_multiply(struct cuda_stream *stream, const struct gpu_product *product)
{
    struct tiling tiling = {stream, product, edge_for(stream->stream.gpu)};
    struct span all_columns = {0, product->columns};
    struct span all_terms = {0, product->depth};

    if (make_room(&tiling) < 0)
        return -1;
    for (struct span columns = {0}; gpu_next_part(&columns, all_columns, tiling.edge);) {
        for (struct span terms = {0};
             gpu_next_part(&terms, all_terms, DEPTH_IN_EDGES * tiling.edge);) {
            if (multiply_panel(&tiling, terms, columns) < 0)
                return -1;
        }
    }
    return 0;
}
