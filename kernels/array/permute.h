/* Transposing and permuting. Elements have 1, 2, 4 or 8 bytes and are aligned; strides count
 * elements; `in` and `out` do not overlap. */
#ifndef KERNELS_ARRAY_PERMUTE_H
#define KERNELS_ARRAY_PERMUTE_H

#include <stddef.h>
#include <stdint.h>

enum {
    PERMUTE_MAX_RANK = 8
};

/* out[column][row] = in[row][column] */
void transpose(void *out, size_t out_stride, const void *in, size_t in_stride, size_t rows,
               size_t columns, size_t element_size);

/* Axis i of `out` is axis axes[i] of `in`, whose lengths are `dims`. Both are in C order. */
void permute(void *out, const void *in, size_t element_size, unsigned rank, const uint64_t *dims,
             const unsigned *axes);

#endif
