#include "kernels/matmul/gemm_pack.h"

#include <string.h>

#include "kernels/array/permute.h"
#include "kernels/common/vector.h"

struct gemm_packing gemm_packing_for(enum isa isa, enum gemm_kind kind, enum dtype a_dtype,
                                     enum dtype b_dtype, size_t depth, size_t columns)
{
    struct gemm_kernel kernels[GEMM_KINDS];
    enum gemm_kind bytes = a_dtype == DTYPE_I8 ? GEMM_I8 : GEMM_U8;

    gemm_kernels(isa, kernels);
    if (dtype_size(a_dtype) == 1 && dtype_size(b_dtype) == 1)
        gemm_kernels_vnni(isa, kernels);
    if (kernels[bytes].run)
        return (struct gemm_packing){isa,   bytes,   kernels[bytes],
                                     depth, columns, b_dtype == DTYPE_I8 ? DTYPE_I8 : DTYPE_U8};
    return (struct gemm_packing){isa,   kind,    kernels[kind],
                                 depth, columns, gemm_operand_dtype(kind)};
}

size_t gemm_packed_size(const struct gemm_packing *packing)
{
    return packed_depth(packing, packing->depth) * packing->columns * packed_element_size(packing);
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
    bool ends_b;
    uint8_t flip; /* the bits to invert in each byte */
};

enum {
    STEP_SIZE = sizeof(int32_t), /* of narrow integers */
    PATCH_ROWS = 8 /* of B read side by side: few enough for the hardware to prefetch */
};

/* One row of a patch, whose step is shared with another patch or is the last of B. */
KERNEL_INLINE void pack_term(char *to, const char *from, struct patch patch, size_t size,
                             size_t zeros)
{
    for (size_t column = 0; column < patch.columns; column++, to += STEP_SIZE) {
        for (size_t byte = 0; byte < size; byte++)
            to[byte] = (char)(from[column * patch.column_stride * size + byte] ^ patch.flip);
        for (size_t byte = 0; byte < zeros; byte++)
            to[size + byte] = 0;
    }
}

KERNEL_INLINE void pack_step(char *restrict to, const char *restrict from, struct patch patch,
                             size_t size)
{
    size_t terms = STEP_SIZE / size;

    if (patch.column_stride != 1) {
        for (size_t column = 0; column < patch.columns; column++) {
            uint32_t step;

            memcpy(&step, from + column * patch.column_stride * size, STEP_SIZE);
            step ^= patch.flip * 0x01010101U;
            memcpy(to + column * STEP_SIZE, &step, STEP_SIZE);
        }
        return;
    }
    for (size_t column = 0; column < patch.columns; column++) {
        KERNEL_UNROLLED
        for (size_t term = 0; term < terms; term++) {
            size_t at = term * patch.row_stride + column;

            if (size == sizeof(int8_t))
                to[column * STEP_SIZE + term] = (char)(from[at] ^ patch.flip);
            else
                ((int16_t *)to)[column * terms + term] = ((const int16_t *)from)[at];
        }
    }
}

KERNEL_INLINE void pack_steps(char *panel, size_t width, struct patch patch, size_t size)
{
    size_t terms = STEP_SIZE / size;

    for (size_t row = 0; row < patch.rows;) {
        size_t k = patch.top + row;
        size_t within = k % terms * size;
        const char *from = patch.from + row * patch.row_stride * size;
        char *to = panel + (k / terms * width + patch.left) * STEP_SIZE + within;

        if (within == 0 && row + terms <= patch.rows) {
            pack_step(to, from, patch, size);
            row += terms;
        } else {
            row++;
            pack_term(to, from, patch, size,
                      patch.ends_b && row == patch.rows ? STEP_SIZE - within - size : 0);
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
    if (patch.row_stride == width) {
        memcpy(to, patch.from, patch.rows * width * size);
        return;
    }
    for (size_t row = 0; row < patch.rows; row++, to += width * size) {
        const char *from = patch.from + row * patch.row_stride * size;

        if (patch.columns * size == CACHE_LINE)
            memcpy(to, from, CACHE_LINE); /* which needs no call */
        else
            memcpy(to, from, patch.columns * size);
    }
}

void gemm_pack(const struct gemm_packing *packing, void *packed, const void *rows, size_t first,
               size_t count, bool transposed)
{
    size_t size = packed_element_size(packing);
    size_t top = transposed ? 0 : first;
    size_t bottom = transposed ? packing->depth : first + count;
    size_t left = transposed ? first : 0;
    size_t right = transposed ? first + count : packing->columns;
    size_t chain = packed_chain(packing);
    struct patch patch = {
        .flip = packed_zero_point(packing) != 0 ? 0x80 : 0,
        .row_stride = transposed ? 1 : packing->columns,
        .column_stride = transposed ? packing->depth : 1,
    };

    for (size_t k = top; k < bottom; k += patch.rows) {
        patch.top = k % chain;
        patch.rows = size_min(bottom - k, chain - patch.top);
        if (!transposed && packing->columns > packing->kernel.width)
            patch.rows = size_min(patch.rows, PATCH_ROWS - k % PATCH_ROWS);
        patch.ends_b = k + patch.rows == packing->depth;

        size_t depth = packed_panel_depth(packing, k - patch.top);
        char *panels = (char *)packed + (k - patch.top) * packing->columns * size;
        for (size_t j = left; j < right; j += patch.columns) {
            patch.left = j % packing->kernel.width;
            patch.columns = size_min(right - j, packing->kernel.width - patch.left);
            patch.from = (const char *)rows +
                         ((k - top) * patch.row_stride + (j - left) * patch.column_stride) * size;

            size_t width = size_min(packing->columns - (j - patch.left), packing->kernel.width);
            char *panel = panels + (j - patch.left) * depth * size;
            if (size == sizeof(int8_t))
                pack_steps(panel, width, patch, sizeof(int8_t));
            else if (size == sizeof(int16_t))
                pack_steps(panel, width, patch, sizeof(int16_t));
            else
                pack_plain(panel, width, patch, size);
        }
    }
}
