/* Both operands of a tile are columns of X, so one packed layout serves both, and nothing is
 * transposed. A group of panels stays in the level 2 cache while the panels before it pass. */
#include "kernels/matmul/gram.h"

#include <string.h>

#include "base/size.h"
#include "kernels/array/convert.h"
#include "kernels/array/permute.h"

enum {
    MIRROR_SIDE = 32 /* such a square of 8-byte elements and its copy fit the level 1 cache */
};

/* Columns of one chain, panel after panel. */
struct panels {
    char *data;
    struct span columns;
};

static size_t panel_width(const struct gemm_kernel *kernel)
{
    return GRAM_VECTORS * kernel->lanes;
}

size_t gram_stride(const struct gemm_kernel *kernel, size_t width)
{
    return size_round_up(width, kernel->lanes);
}

size_t gram_group_width(enum gemm_kind kind)
{
    return GRAM_GROUP_SIZE / dtype_size(gemm_operand_dtype(kind));
}

/* Elements from one term of a panel to the next. */
static size_t term_stride(const struct gram_job *job)
{
    return size_min(panel_width(&job->kernel), gram_stride(&job->kernel, job->width));
}

static void pack(const struct gram_job *job, struct span terms, struct panels to)
{
    enum dtype operand = gemm_operand_dtype(job->kind);
    size_t size = dtype_size(operand);
    size_t stride = term_stride(job) * size;
    size_t row_size = to.columns.count * size;
    size_t x_size = dtype_size(job->x_dtype);
    const char *x = (const char *)job->x + (terms.first * job->width + to.columns.first) * x_size;
    double converted[GRAM_GROUP_SIZE / sizeof(double)];

    for (size_t k = 0; k < terms.count; k++, x += job->width * x_size) {
        const char *row = job->x_dtype == operand ? x : (const char *)converted;

        if (job->x_dtype != operand)
            convert(job->isa, operand, converted, job->x_dtype, x, to.columns.count);
        for (size_t at = 0; at < row_size; at += stride)
            memcpy(to.data + at * GEMM_CHAIN + k * stride, row + at,
                   size_min(stride, row_size - at));
    }
}

/* Multiplies each band of one panel by the vectors of a group that reach the diagonal or lie past
 * it. */
static void multiply_panel(const struct gram_job *job, struct gram_tile tile, struct panels a,
                           struct panels b)
{
    const struct gemm_kernel *kernel = &job->kernel;
    size_t size = dtype_size(gemm_operand_dtype(job->kind));
    size_t end = gram_stride(kernel, b.columns.count);

    for (size_t band = 0; band < a.columns.count; band += kernel->gram.height) {
        size_t row = a.columns.first + band;
        size_t diagonal = size_max(size_round_down(row, kernel->lanes), b.columns.first);

        tile.a = a.data + band * size;
        for (size_t at = diagonal - b.columns.first; at < end; at += tile.vectors * kernel->lanes) {
            size_t within = at % tile.stride;

            tile.vectors = size_min(tile.stride - within, end - at) / kernel->lanes;
            tile.b = b.data + ((at - within) * GEMM_CHAIN + within) * size;
            tile.c = (char *)job->c + (row * tile.c_stride + b.columns.first + at) * size;
            kernel->gram.run(&tile);
        }
    }
}

void gram_part(const struct gram_job *job, struct span rows, size_t left, void *scratch)
{
    size_t size = dtype_size(gemm_operand_dtype(job->kind));
    struct panels b = {scratch, {left, size_min(job->width - left, gram_group_width(job->kind))}};
    size_t bottom = size_min(rows.first + rows.count, left + b.columns.count);
    struct gram_tile tile = {.stride = term_stride(job),
                             .c_stride = gram_stride(&job->kernel, job->width)};

    for (size_t first = 0; first < job->depth; first += GEMM_CHAIN) {
        struct span terms = {first, size_min(job->depth - first, GEMM_CHAIN)};

        tile.depth = terms.count;
        tile.accumulate = first > 0;
        pack(job, terms, b);
        for (size_t top = rows.first; top < bottom; top += tile.stride) {
            size_t place = top < left ? GRAM_GROUP_SIZE : (top - left) * size;
            struct panels a = {b.data + place * GEMM_CHAIN,
                               {top, size_min(tile.stride, bottom - top)}};

            if (top < left)
                pack(job, terms, a);
            multiply_panel(job, tile, a, b);
        }
    }
}

void gram_mirror(void *square, size_t width)
{
    char *cells = square;
    const size_t size = sizeof(double);

    for (size_t top = 0; top < width; top += MIRROR_SIDE) {
        size_t end = size_min(top + MIRROR_SIDE, width);

        for (size_t row = top; row < end; row++) {
            for (size_t column = top; column < row; column++)
                memcpy(cells + (row * width + column) * size, cells + (column * width + row) * size,
                       size);
        }
        transpose(cells + top * width * size, width, cells + top * size, width, top, end - top,
                  size);
    }
}

void gram_center(double *restrict rows, size_t count, size_t width, const double *restrict origin,
                 double *restrict means)
{
    memset(means, 0, width * sizeof *means);
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width; i++)
            means[i] += rows[row * width + i] - origin[i];
    }
    for (size_t i = 0; i < width; i++)
        means[i] /= (double)count;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < width; i++)
            rows[row * width + i] = rows[row * width + i] - origin[i] - means[i];
    }
}
