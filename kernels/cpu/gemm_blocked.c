/* A band of A (the kernel's height by one chain) stays in the level 1 cache while it meets the
 * panels of a block of B, which stays in the level 2 cache while all the bands pass. So C is walked
 * along its rows, and B comes from memory once for GEMM_BLOCK_ROWS rows. */
#include "kernels/cpu/gemm_blocked.h"

#include <string.h>

#include "base/size.h"
#include "kernels/cpu/convert.h"
#include "kernels/cpu/permute.h"

/* Half of the smallest level 2 cache that comes with AVX-512 or a recent AVX2. */
#define B_BLOCK_SIZE (256 * KIB)

/* Rows of A up to this far apart do not crowd a set of the level 1 cache, and need no packing. */
#define A_DIRECT_STRIDE (2 * KIB)

enum {
    CACHE_LINE = 64
};

static size_t operand_size(const struct gemm_packing *packing)
{
    return dtype_size(gemm_operand_dtype(packing->kind));
}

/* The integer kernels take terms in pairs, so an odd depth gets a term of zeros. */
static size_t padded_depth(const struct gemm_packing *packing, size_t depth)
{
    return packing->kind == GEMM_I16 ? size_round_up(depth, 2) : depth;
}

size_t gemm_packed_size(const struct gemm_packing *packing)
{
    return padded_depth(packing, packing->depth) * packing->columns * operand_size(packing);
}

/* Where the panel begins, in elements, that has this first row and first column. */
static size_t panel_offset(const struct gemm_packing *packing, size_t top, size_t left)
{
    size_t depth = padded_depth(packing, size_min(packing->depth - top, GEMM_CHAIN));

    return top * packing->columns + left * depth;
}

/* A rectangle of B within one panel. */
struct patch {
    const char *from;
    size_t row_stride;
    size_t column_stride;
    size_t top; /* within the panel */
    size_t left;
    size_t rows;
    size_t columns;
};

static void pack_pairs(int16_t *panel, size_t width, struct patch patch, bool ends_b)
{
    const int16_t *from = (const void *)patch.from;

    for (size_t row = 0; row < patch.rows; row++) {
        size_t k = patch.top + row;
        int16_t *to = panel + ((k / 2 * width + patch.left) * 2 + k % 2);
        bool lacks_partner = ends_b && row == patch.rows - 1 && k % 2 == 0;

        for (size_t column = 0; column < patch.columns; column++) {
            to[2 * column] = from[row * patch.row_stride + column * patch.column_stride];
            if (lacks_partner)
                to[2 * column + 1] = 0;
        }
    }
}

static void pack_plain(char *panel, size_t width, struct patch patch, size_t size)
{
    char *to = panel + (patch.top * width + patch.left) * size;

    if (patch.column_stride != 1) {
        transpose(to, width, patch.from, patch.column_stride, patch.columns, patch.rows, size);
        return;
    }
    for (size_t row = 0; row < patch.rows; row++)
        memcpy(to + row * width * size, patch.from + row * patch.row_stride * size,
               patch.columns * size);
}

void gemm_pack(const struct gemm_packing *packing, void *packed, const void *rows, size_t first,
               size_t count, bool transposed)
{
    size_t size = operand_size(packing);
    size_t top = transposed ? 0 : first;
    size_t bottom = transposed ? packing->depth : first + count;
    size_t left = transposed ? first : 0;
    size_t right = transposed ? first + count : packing->columns;
    struct patch patch = {
        .row_stride = transposed ? 1 : packing->columns,
        .column_stride = transposed ? packing->depth : 1,
    };

    for (size_t k = top; k < bottom; k += patch.rows) {
        patch.top = k % GEMM_CHAIN;
        patch.rows = size_min(bottom - k, GEMM_CHAIN - patch.top);
        for (size_t j = left; j < right; j += patch.columns) {
            patch.left = j % packing->kernel.width;
            patch.columns = size_min(right - j, packing->kernel.width - patch.left);
            patch.from = (const char *)rows +
                         ((k - top) * patch.row_stride + (j - left) * patch.column_stride) * size;

            size_t width = size_min(packing->columns - (j - patch.left), packing->kernel.width);
            void *panel =
                (char *)packed + panel_offset(packing, k - patch.top, j - patch.left) * size;
            if (packing->kind == GEMM_I16)
                pack_pairs(panel, width, patch, k + patch.rows == packing->depth);
            else
                pack_plain(panel, width, patch, size);
        }
    }
}

/* Room for a block of A in the operand type, and behind it for one in its own. */
size_t gemm_scratch_size(const struct gemm_packing *packing, size_t rows)
{
    size_t depth = padded_depth(packing, size_min(packing->depth, GEMM_CHAIN));

    return 2 * size_min(rows, GEMM_BLOCK_ROWS) * depth * DTYPE_MAX_SIZE;
}

/* One chain of one block of rows. */
struct pass {
    const struct gemm_packing *packing;
    const char *a; /* in the operand type */
    size_t a_stride;
    size_t rows;
    const char *b;
    size_t depth;
    char *c;
    bool accumulate;
};

/* With one panel in all, each element of A is used once, and so is best read where it lies. */
static bool is_one_panel(const struct gemm_packing *packing)
{
    return packing->columns <= packing->kernel.width;
}

/* Makes the pass's block of A readable by the kernel, in `scratch` if it is not so where it is. */
static void place_a(struct pass *pass, const struct gemm_job *job, size_t top, size_t k,
                    char *scratch)
{
    const struct gemm_packing *packing = pass->packing;
    enum dtype operand = gemm_operand_dtype(packing->kind);
    size_t size = dtype_size(job->a_dtype);
    size_t depth = size_min(job->depth - k, GEMM_CHAIN);

    pass->depth = padded_depth(packing, depth);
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
        (pass->a_stride * size <= A_DIRECT_STRIDE || is_one_panel(packing)))
        return;

    size_t row_size = pass->depth * dtype_size(operand);
    for (size_t row = 0; row < pass->rows; row++) {
        char *to = scratch + row * row_size;

        memset(to + row_size - dtype_size(operand), 0, dtype_size(operand));
        convert(packing->isa, operand, to, job->a_dtype, pass->a + row * pass->a_stride * size,
                depth);
    }
    pass->a = scratch;
    pass->a_stride = pass->depth;
}

/* A tile narrower than the kernel goes by way of a full one. */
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

/* Whether a narrow tile may be stored at full width all the same. It is then whole rows of C, so
 * the excess falls on later rows, which will be stored over it if the pass has enough of them. */
static bool may_overhang(const struct pass *pass, size_t rows_done)
{
    const struct gemm_packing *packing = pass->packing;

    return !pass->accumulate && is_one_panel(packing) &&
           (pass->rows - rows_done) * packing->columns >= packing->kernel.width;
}

/* Memory that will be wanted soon, fetched a little before each tile so that nothing waits. */
struct lookahead {
    uintptr_t next;
    size_t lines; /* a tile */
};

static struct lookahead look_ahead(const char *start, size_t size, size_t tiles)
{
    return (struct lookahead){(uintptr_t)start, size_div_up(size, tiles * CACHE_LINE)};
}

static void fetch_some(struct lookahead *ahead)
{
    /* The address may lie past its array, which a prefetch allows. */
    for (size_t line = 0; line < ahead->lines; line++, ahead->next += CACHE_LINE)
        __builtin_prefetch((const void *)ahead->next, 0, 2); // NOLINT(performance-no-int-to-ptr)
}

static void run_block(const struct pass *pass, size_t left, size_t right)
{
    const struct gemm_packing *packing = pass->packing;
    const struct gemm_kernel *kernel = &packing->kernel;
    size_t size = operand_size(packing);
    size_t result_size = dtype_size(gemm_result_dtype(packing->kind));
    size_t panels = size_div_up(right - left, kernel->width);
    size_t bands = size_div_up(pass->rows, kernel->height);
    size_t band_size = kernel->height * pass->a_stride * size;
    bool near_rows = pass->a_stride * size <= A_DIRECT_STRIDE;
    size_t block_size = packing->columns * packing->depth * size > B_BLOCK_SIZE && bands > 4
                            ? (right - left) * pass->depth * size
                            : 0;
    struct lookahead b =
        look_ahead(pass->b + right * pass->depth * size, block_size, panels * bands);
    struct gemm_tile tile = {.a_stride = pass->a_stride,
                             .c_stride = packing->columns,
                             .depth = pass->depth,
                             .accumulate = pass->accumulate};

    for (size_t top = 0; top < pass->rows; top += kernel->height) {
        tile.a = pass->a + top * pass->a_stride * size;
        tile.rows = size_min(pass->rows - top, kernel->height);

        struct lookahead a = look_ahead(tile.a, near_rows ? band_size : 0, panels);
        a.next += band_size;
        for (size_t column = left; column < right; column += kernel->width) {
            tile.b = pass->b + column * pass->depth * size;
            tile.b_stride = size_min(packing->columns - column, kernel->width);
            tile.c = pass->c + (top * packing->columns + column) * result_size;
            fetch_some(&a);
            fetch_some(&b);
            for (size_t row = 0; row < tile.rows; row++) {
                const char *c = (char *)tile.c + row * packing->columns * result_size;

                for (size_t at = 0; at < tile.b_stride * result_size; at += CACHE_LINE)
                    __builtin_prefetch(c + at, 1, 2);
            }
            if (tile.b_stride == kernel->width || may_overhang(pass, top + tile.rows))
                kernel->run(&tile);
            else
                run_narrow(kernel, tile, result_size);
        }
    }
}

void gemm_blocked(const struct gemm_packing *packing, const void *packed,
                  const struct gemm_job *job, size_t left, size_t right, void *scratch)
{
    size_t size = operand_size(packing);
    size_t c_row_size = packing->columns * dtype_size(gemm_result_dtype(packing->kind));
    size_t block_columns = size_round_down(B_BLOCK_SIZE / (size_min(job->depth, GEMM_CHAIN) * size),
                                           packing->kernel.width);
    /* One band at a time walks along long rows, which the processor then fetches ahead. */
    size_t block_rows = is_one_panel(packing) && job->depth > GEMM_CHAIN && !job->a_transposed
                            ? packing->kernel.height
                            : GEMM_BLOCK_ROWS;
    struct pass pass = {.packing = packing};

    for (size_t top = 0; top < job->rows; top += block_rows) {
        pass.rows = size_min(job->rows - top, block_rows);
        pass.c = (char *)job->c + top * c_row_size;
        for (size_t k = 0; k < job->depth; k += GEMM_CHAIN) {
            place_a(&pass, job, top, k, scratch);
            pass.b = (const char *)packed + panel_offset(packing, job->first + k, 0) * size;
            pass.accumulate = job->accumulate || k > 0;
            for (size_t column = left; column < right; column += block_columns)
                run_block(&pass, column, size_min(column + block_columns, right));
        }
    }
}
