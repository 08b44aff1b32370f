#include "kernels/matmul/gemm_pack.h"

#include <string.h>

#include "kernels/array/permute.h"
#include "kernels/common/vector.h"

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
                (char *)packed + packed_panel_offset(packing, k - patch.top, j - patch.left) * size;
            if (packing->kind == GEMM_I16)
                pack_pairs(panel, width, patch, k + patch.rows == packing->depth);
            else
                pack_plain(panel, width, patch, size);
        }
    }
}
