/* Picks the shader and the tile for a product. */
#include "base/size.h"
#include "device/vulkan/vulkan.h"
#include "kernels/vulkan/gemm.h"

enum {
    /* With fewer, most of a card would be idle, and four times as many small ones are done sooner.
     */
    LEAST_LARGE_TILES = 32,

    LEAST_COUNTED_DEPTH = 64, /* storing a tile takes about as long as adding this many terms */
    F64_SLOWNESS = 32,        /* against f32, on consumer cards */
};

static size_t count_tiles(const struct gpu_product *product, size_t side)
{
    return size_div_up(product->rows, side) * size_div_up(product->columns, side);
}

static uint32_t tile_side(const struct gpu_product *product)
{
    bool is_thin = size_min(product->rows, product->columns) <= GEMM_SMALL_SIDE;

    if (product->a.dtype == DTYPE_F64 || is_thin ||
        count_tiles(product, GEMM_LARGE_SIDE) < LEAST_LARGE_TILES)
        return GEMM_SMALL_SIDE;
    return GEMM_LARGE_SIDE;
}

static struct gemm_operand describe(const struct gpu_matrix *matrix, size_t side, bool along_terms)
{
    return (struct gemm_operand){(uint)side, (uint)matrix->stride, along_terms,
                                 matrix->dtype == DTYPE_I8 ? 0x80 : 0};
}

static struct vulkan_program plain_program(const struct gpu_product *product)
{
    static const uint32_t formats[DTYPE_COUNT] = {
        [DTYPE_F32] = GEMM_FORMAT_F32,   [DTYPE_F16] = GEMM_FORMAT_F16,
        [DTYPE_BF16] = GEMM_FORMAT_BF16, [DTYPE_U8] = GEMM_FORMAT_BYTE,
        [DTYPE_I8] = GEMM_FORMAT_BYTE,
    };

    return (struct vulkan_program){
        product->a.dtype == DTYPE_F64 ? "gemm_f64" : "gemm_f32",
        {
            [GEMM_CONSTANT_FORMAT] = formats[product->a.dtype],
            [GEMM_CONSTANT_SIDE] = tile_side(product),
            [GEMM_CONSTANT_ALIGNED] = product->columns % 4 == 0,
        },
    };
}

static struct vulkan_program cooperative_program(const struct gpu_product *product,
                                                 const struct vulkan_matrices *matrices)
{
    return (struct vulkan_program){
        "gemm_cooperative",
        {
            [GEMM_CONSTANT_SIDE] = tile_side(product),
            [GEMM_CONSTANT_ROWS] = matrices->rows,
            [GEMM_CONSTANT_COLUMNS] = matrices->columns,
            [GEMM_CONSTANT_TERMS] = matrices->terms,
            [GEMM_CONSTANT_DOWN] = matrices->down,
            [GEMM_CONSTANT_ACROSS] = matrices->across,
            [GEMM_CONSTANT_A_ALONG_TERMS] = !product->a.transposed,
            [GEMM_CONSTANT_B_ALONG_TERMS] = product->b.transposed,
        },
        .has_full_subgroups = true,
    };
}

int vulkan_multiply(struct gpu_stream *stream, const struct gpu_product *product)
{
    const struct vulkan_matrices *matrices = &((const struct vulkan *)stream->gpu)->card.matrices;
    bool is_cooperative = product->a.dtype == DTYPE_F16 && matrices->rows > 0;
    const struct gpu_region regions[GPU_MAX_REGIONS] = {product->a.region, product->b.region,
                                                        product->c.region};
    struct gemm_arguments arguments = {
        .a = describe(&product->a, product->rows, !product->a.transposed),
        .b = describe(&product->b, product->columns, product->b.transposed),
        .depth = (uint)product->depth,
        .accumulate = product->accumulate,
    };
    size_t side = tile_side(product);
    const struct vulkan_work work = {
        .program = is_cooperative ? cooperative_program(product, matrices) : plain_program(product),
        .regions = regions,
        .push = &arguments,
        .push_size = sizeof arguments,
        .groups = count_tiles(product, side),
        .steps = (double)(side * side * size_max(product->depth, LEAST_COUNTED_DEPTH)),
        .flops_a_step = product->a.dtype == DTYPE_F64 ? 2 * F64_SLOWNESS : 2,
    };

    return vulkan_dispatch(stream, &work);
}
