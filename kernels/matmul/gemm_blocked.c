/* A band of A (MR by KC in BLIS's terms: the kernel's height by one chain) stays in the level 1
 * cache while it is multiplied by the panels of a block of B, which stays in the level 2 cache
 * while all the bands pass. So C is walked along its rows, and B comes from memory once for
 * GEMM_BLOCK_ROWS rows. */
#include "kernels/matmul/gemm_blocked.h"

#include <string.h>

#include "base/size.h"
#include "kernels/array/convert.h"
#include "kernels/array/permute.h"
#include "kernels/common/vector.h"
#include "kernels/matmul/gemm_segments.h"

/* All of such a B stays in a level 2 cache. */
#define SMALL_B_SIZE (512 * KIB)

/* Rows of A up to this far apart do not crowd a set of the level 1 cache, and need no packing. */
#define A_DIRECT_STRIDE (2 * KIB)

/* The least distance at which dot products prefetch A. */
#define DOTS_AHEAD (16 * KIB)

/* A unit of rows this long would crowd the cache. */
#define LONG_ROW_SIZE (64 * KIB)

/* With no more panels than this, a copy of A costs more than it saves. */
enum {
    FEW_PANELS = 8
};

/* A chain of a row is too short for the hardware to prefetch, so a copy fetches this far ahead. */
enum {
    COPY_AHEAD_ROWS = 4
};

/* So few bands leave no time to fetch the next block of B. */
enum {
    FEW_BANDS = 4
};

/* Room for a block of A in the operand type, and behind it for one in its own. */
size_t gemm_scratch_size(const struct gemm_packing *packing, size_t rows)
{
    size_t steps = packed_panel_depth(packing, 0) / packed_step(packing);

    return 2 * size_min(rows, GEMM_BLOCK_ROWS) * steps * DTYPE_MAX_SIZE;
}

/* One chain of one block of rows. */
struct pass {
    const struct gemm_packing *packing;
    const char *a; /* in the operand type */
    size_t a_stride;
    size_t rows;
    const int32_t *offsets; /* see gemm_tile */
    const char *b;          /* the chain's first panel */
    size_t panel_depth;
    size_t skipped; /* rows of the panels: a job may begin within a chain of narrow integers */
    size_t terms;
    size_t depth; /* the terms in whole steps */
    char *c;
    bool accumulate;
};

static bool is_one_panel(const struct gemm_packing *packing)
{
    return packing->columns <= packing->kernel.width;
}

/* Whether B is so small that each band of A can be multiplied by all of it before the next begins.
 * A is then read along its rows, where it lies. */
static bool iterates_by_bands(const struct gemm_packing *packing)
{
    return is_one_panel(packing) || (packing->columns <= FEW_PANELS * packing->kernel.width &&
                                     gemm_packed_size(packing) <= SMALL_B_SIZE);
}

static bool is_thin(const struct gemm_packing *packing)
{
    return packing->columns == 1 && packing->kernel.thin.dots;
}

/* Makes the pass's block of A readable by the kernel, in `scratch` if it is not so where it is. */
static void prepare_a(struct pass *pass, const struct gemm_job *job, size_t top, size_t k,
                      char *scratch)
{
    const struct gemm_packing *packing = pass->packing;
    enum dtype operand = gemm_operand_dtype(packing->kind);
    size_t size = dtype_size(job->a_dtype);
    size_t depth = pass->terms;

    pass->a = (const char *)job->a + (top * job->a_stride + k) * size;
    pass->a_stride = job->a_stride;
    if (job->a_transposed) {
        char *upright = scratch + gemm_scratch_size(packing, job->rows) / 2;

        transpose(upright, depth, (const char *)job->a + (k * job->a_stride + top) * size,
                  job->a_stride, depth, pass->rows, size);
        pass->a = upright;
        pass->a_stride = depth;
    }
    if (job->a_dtype == operand && pass->depth == depth &&
        (pass->a_stride * size <= A_DIRECT_STRIDE || iterates_by_bands(packing)))
        return;

    size_t row_size = pass->depth * dtype_size(operand);
    for (size_t row = 0; row < pass->rows; row++) {
        const char *from = pass->a + row * pass->a_stride * size;
        char *to = scratch + row * row_size;

        for (size_t at = 0; at < depth * size; at += CACHE_LINE)
            __builtin_prefetch(from + COPY_AHEAD_ROWS * pass->a_stride * size + at, 0, 2);
        memset(to + row_size - sizeof(int32_t), 0, sizeof(int32_t)); /* to fill the last step */
        convert(packing->isa, operand, to, job->a_dtype, from, depth);
    }
    pass->a = scratch;
    pass->a_stride = pass->depth;
}

/* Makes up for the zero point of B. */
static void prepare_offsets(struct pass *pass, int32_t offsets[GEMM_BLOCK_ROWS])
{
    int32_t zero_point = packed_zero_point(pass->packing);

    if (zero_point == 0)
        return;
    for (size_t row = 0; row < pass->rows; row++)
        offsets[row] = zero_point *
                       pass->packing->kernel.sum_bytes(pass->a + row * pass->a_stride, pass->depth);
    pass->offsets = offsets;
}

/* A tile that ends within a vector goes by way of a full one. */
static void run_narrow(const struct gemm_kernel *kernel, struct gemm_tile tile, size_t size)
{
    _Alignas(CACHE_LINE) char full[GEMM_MAX_TILE_SIZE];
    char *c = tile.c;
    size_t c_stride = tile.c_stride * size;
    size_t full_stride = kernel->width * size;

    if (tile.accumulate) {
        memset(full, 0, tile.rows * full_stride);
        for (size_t row = 0; row < tile.rows; row++)
            memcpy(full + row * full_stride, c + row * c_stride, tile.b_stride * size);
    }
    tile.c = full;
    tile.c_stride = kernel->width;
    kernel->run(&tile);
    for (size_t row = 0; row < tile.rows; row++)
        memcpy(c + row * c_stride, full + row * full_stride, tile.b_stride * size);
}

/* Whether a narrow tile may be stored in whole vectors all the same. It is then whole rows of C, so
 * the excess falls on later rows, which will be stored over it if the pass has enough of them. */
static bool may_overhang(const struct pass *pass, size_t rows_done)
{
    const struct gemm_packing *packing = pass->packing;

    return !pass->accumulate && is_one_panel(packing) &&
           (pass->rows - rows_done) * packing->columns >= packing->kernel.lanes;
}

/* Memory that will be needed soon, of which each tile prefetches a share. It may run past its
 * array, which a prefetch allows. */
struct lookahead {
    const char *next;
    size_t size; /* of a share */
};

/* The runs that a tile is to prefetch. */
struct prefetch_list {
    const char *runs[GEMM_CHAIN / GEMM_FETCH_STEPS];
    size_t count;
    size_t room; /* as many as a tile has time for */
};

/* Lists `count` runs that are `stride` bytes apart. */
KERNEL_INLINE void list_prefetches(struct prefetch_list *list, const char *start, size_t stride,
                                   size_t count)
{
    count = size_min(count, list->room - list->count);
    KERNEL_ROLLED
    for (size_t run = 0; run < count; run++)
        list->runs[list->count++] = start + run * stride;
}

KERNEL_INLINE void look_ahead(struct prefetch_list *list, struct lookahead *ahead)
{
    list_prefetches(list, ahead->next, GEMM_FETCH_SIZE, size_div_up(ahead->size, GEMM_FETCH_SIZE));
    ahead->next += ahead->size;
}

/* The block of B after the one that ends at `right`, if B is too large to be in the cache. */
static struct lookahead next_block(const struct pass *pass, size_t left, size_t right,
                                   size_t panels)
{
    const struct gemm_packing *packing = pass->packing;
    size_t column_size = pass->panel_depth * packed_element_size(packing);
    size_t bands = size_div_up(pass->rows, packing->kernel.height);
    bool pays = gemm_packed_size(packing) > packing->kernel.block_size && bands > FEW_BANDS;

    return (struct lookahead){pass->b + right * column_size,
                              pays ? size_div_up((right - left) * column_size, bands * panels) : 0};
}

/* The band of A after the first, unless its rows lie far apart. */
static struct lookahead next_band(const struct pass *pass, size_t panels)
{
    size_t row_size = pass->a_stride * packed_element_size(pass->packing);
    size_t size = pass->packing->kernel.height * row_size;

    return (struct lookahead){pass->a + size,
                              row_size <= A_DIRECT_STRIDE ? size_div_up(size, panels) : 0};
}

static void run_block(const struct pass *pass, size_t left, size_t right)
{
    const struct gemm_packing *packing = pass->packing;
    const struct gemm_kernel *kernel = &packing->kernel;
    size_t size = packed_element_size(packing);
    size_t result_size = dtype_size(gemm_result_dtype(packing->kind));
    size_t c_row_size = packing->columns * result_size;
    size_t band_size = kernel->height * pass->a_stride * size;
    bool far_c = !iterates_by_bands(packing); /* else the hardware prefetches C */
    size_t panels = (right - left - 1) / kernel->width + 1;
    struct lookahead a = next_band(pass, panels);
    struct lookahead b = next_block(pass, left, right, panels);
    struct prefetch_list list = {.room = pass->depth * size / result_size / GEMM_FETCH_STEPS};
    struct gemm_tile tile = {.a_stride = pass->a_stride,
                             .c_stride = packing->columns,
                             .depth = pass->depth,
                             .accumulate = pass->accumulate,
                             .prefetch = list.runs};

    for (size_t top = 0; top < pass->rows; top += kernel->height) {
        tile.a = pass->a + top * pass->a_stride * size;
        tile.rows = size_min(pass->rows - top, kernel->height);
        tile.offsets = pass->offsets ? pass->offsets + top : NULL;
        a.next = (const char *)tile.a + band_size;
        for (size_t column = left; column < right; column += kernel->width) {
            tile.b_stride = size_min(packing->columns - column, kernel->width);
            tile.b = pass->b + (column * pass->panel_depth + pass->skipped * tile.b_stride) * size;
            tile.c = pass->c + top * c_row_size + column * result_size;
            list.count = 0;
            if (far_c && (column - left) * result_size % GEMM_FETCH_SIZE == 0)
                list_prefetches(&list, tile.c, c_row_size, tile.rows);
            look_ahead(&list, &a);
            look_ahead(&list, &b);
            tile.prefetch_count = list.count;
            if ((tile.b_stride & (kernel->lanes - 1)) == 0 || may_overhang(pass, top + tile.rows))
                kernel->run(&tile);
            else
                run_narrow(kernel, tile, result_size);
        }
    }
}

/* Does the leading rows of a pass that suit `dots`, and leaves the rest in it. Where that reads
 * past the terms, enough rows are kept back for it to stay within them. */
static void run_dots(struct pass *pass)
{
    const struct gemm_thin *thin = &pass->packing->kernel.thin;
    size_t size = packed_element_size(pass->packing);
    size_t kept = pass->depth * size % GEMM_DOTS_OVERRUN == 0
                      ? 0
                      : size_div_up(GEMM_DOTS_OVERRUN, pass->a_stride * size);
    size_t rows = size_round_down(pass->rows - size_min(kept, pass->rows), thin->dots_unit);
    size_t ahead = size_max(thin->dots_unit * pass->a_stride * size, DOTS_AHEAD);

    thin->dots(&(struct gemm_tile){pass->a, pass->a_stride, pass->b, 0, pass->c, 1, rows,
                                   pass->depth, pass->accumulate, .ahead = ahead});
    pass->a += rows * pass->a_stride * size;
    pass->c += rows * size;
    pass->rows -= rows;
}

static size_t rows_a_block(const struct gemm_packing *packing, const struct gemm_job *job)
{
    size_t unit = is_thin(packing) ? packing->kernel.thin.dots_unit : packing->kernel.height;

    if (!iterates_by_bands(packing) || job->depth <= packed_chain(packing) || job->a_transposed)
        return size_round_down(GEMM_BLOCK_ROWS, unit);
    return unit;
}

static void run_passes(const struct gemm_packing *packing, const char *packed,
                       const struct gemm_job *job, size_t left, size_t right, void *scratch)
{
    size_t size = packed_element_size(packing);
    size_t c_row_size = packing->columns * dtype_size(gemm_result_dtype(packing->kind));
    size_t chain = packed_chain(packing);
    size_t block_columns = size_round_down(
        packing->kernel.block_size / (size_min(job->depth, chain) * size), packing->kernel.width);
    size_t block_rows = rows_a_block(packing, job);
    int32_t offsets[GEMM_BLOCK_ROWS];

    for (size_t top = 0; top < job->rows; top += block_rows) {
        for (size_t k = 0, terms; k < job->depth; k += terms) {
            size_t skipped = (job->first + k) % chain;
            size_t b_top = job->first + k - skipped;

            terms = size_min(job->depth - k, chain - skipped);

            struct pass pass = {
                .packing = packing,
                .rows = size_min(job->rows - top, block_rows),
                .b = packed + b_top * packing->columns * size,
                .panel_depth = packed_panel_depth(packing, b_top),
                .skipped = skipped,
                .terms = terms,
                .depth = packed_depth(packing, terms),
                .c = (char *)job->c + top * c_row_size,
                .accumulate = job->accumulate || k > 0,
            };

            prepare_a(&pass, job, top, k, scratch);
            prepare_offsets(&pass, offsets);
            if (is_thin(packing))
                run_dots(&pass);
            for (size_t column = left; pass.rows > 0 && column < right; column += block_columns)
                run_block(&pass, column, size_min(column + block_columns, right));
        }
    }
}

/* Does the leading rows of a transposed A where they lie, and leaves the rest in the job. */
static void run_strips(const struct gemm_packing *packing, const char *b, struct gemm_job *job)
{
    size_t size = packed_element_size(packing);
    size_t rows = size_round_down(job->rows, packing->kernel.thin.strips_unit);

    for (size_t k = 0; rows > 0 && k < job->depth; k += GEMM_CHAIN)
        packing->kernel.thin.strips(
            &(struct gemm_tile){(const char *)job->a + k * job->a_stride * size, job->a_stride,
                                b + (job->first + k) * size, 1, job->c, 1, rows,
                                size_min(job->depth - k, GEMM_CHAIN), job->accumulate || k > 0});
    job->a = (const char *)job->a + rows * size;
    job->c = (char *)job->c + rows * size;
    job->rows -= rows;
}

/* Has the lanes take a chain each where that leaves few terms over, and else a row each. */
static void run_thin(const struct gemm_packing *packing, const char *b, struct gemm_job job,
                     void *scratch)
{
    size_t size = packed_element_size(packing);
    size_t length = job.depth * size;
    struct pass pass = {.packing = packing,
                        .a = job.a,
                        .a_stride = job.a_stride,
                        .rows = job.rows,
                        .b = b + job.first * size,
                        .depth = job.depth,
                        .c = job.c,
                        .accumulate = job.accumulate};

    if (length % GEMM_SEGMENT_SIZE != 0 && length < LONG_ROW_SIZE)
        run_dots(&pass);
    job.a = pass.a;
    job.c = pass.c;
    job.rows = pass.rows;
    gemm_segments(packing, b, &job);
    if (job.depth > 0)
        run_passes(packing, b, &job, 0, 1, scratch);
}

void gemm_blocked(const struct gemm_packing *packing, const void *packed,
                  const struct gemm_job *job, size_t left, size_t right, void *scratch)
{
    struct gemm_job rest = *job;

    if (is_thin(packing) && job->a_dtype == gemm_operand_dtype(packing->kind)) {
        if (!job->a_transposed) {
            run_thin(packing, packed, rest, scratch);
            return;
        }
        run_strips(packing, packed, &rest);
    }
    run_passes(packing, packed, &rest, left, right, scratch);
}
