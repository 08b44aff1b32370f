#include "kernels/array/permute.h"

#include <stdbool.h>
#include <string.h>

#include "base/size.h"
#include "kernels/common/transpose.h"

/* The lines of a tile fit the level 1 cache even when a stride puts them all in few sets. */
enum {
    TILE = 16
};

struct axis {
    size_t length;
    size_t in_stride;
    size_t out_stride;
};

/* Does the leading columns that make whole v128s, and returns their count. `rows` does too. */
KERNEL_INLINE size_t transpose_vectors(char *out, size_t out_stride, const char *in,
                                       size_t in_stride, size_t rows, size_t columns, size_t size)
{
    size_t side = V128_SIZE / size;
    size_t column = 0;

    for (; column + side <= columns; column += side) {
        for (size_t row = 0; row < rows; row += side) {
            simd_vector transposed[V128_SIZE / sizeof(uint32_t)];

            load_transposed(size, transposed, in + (row * in_stride + column) * size,
                            in_stride * size);
            KERNEL_UNROLLED
            for (size_t i = 0; i < side; i++)
                memcpy(out + ((column + i) * out_stride + row) * size, &transposed[i], V128_SIZE);
        }
    }
    return column;
}

/* With a constant element size, each memcpy is one load and one store. */
KERNEL_INLINE void transpose_sized(char *restrict out, size_t out_stride, const char *restrict in,
                                   size_t in_stride, size_t rows, size_t columns, size_t size)
{
    /* With few columns, as with the channels of an image, long tiles save loop overhead. */
    size_t tile_rows = in_stride <= TILE ? (size_t)TILE * TILE : TILE;

    for (size_t top = 0; top < rows; top += tile_rows) {
        size_t height = size_min(rows - top, tile_rows);
        size_t column = 0;

        if (size >= sizeof(uint32_t) && height * size % V128_SIZE == 0)
            column = transpose_vectors(out + top * size, out_stride, in + top * in_stride * size,
                                       in_stride, height, columns, size);
        for (; column < columns; column++) {
            char *to = out + (column * out_stride + top) * size;
            const char *from = in + (top * in_stride + column) * size;

            for (size_t row = 0; row < height; row++)
                memcpy(to + row * size, from + row * in_stride * size, size);
        }
    }
}

static void transpose_strip(char *out, size_t out_stride, const char *in, size_t in_stride,
                            size_t rows, size_t columns, size_t element_size)
{
    if (element_size == 1)
        transpose_sized(out, out_stride, in, in_stride, rows, columns, 1);
    else if (element_size == 2)
        transpose_sized(out, out_stride, in, in_stride, rows, columns, 2);
    else if (element_size == 4)
        transpose_sized(out, out_stride, in, in_stride, rows, columns, 4);
    else
        transpose_sized(out, out_stride, in, in_stride, rows, columns, 8);
}

void transpose(void *out, size_t out_stride, const void *in, size_t in_stride, size_t rows,
               size_t columns, size_t element_size)
{
    /* Strips bound the pages that are being written at one time. */
    const size_t strip = (size_t)4 * TILE;

    for (size_t left = 0; left < columns; left += strip)
        transpose_strip((char *)out + left * out_stride * element_size, out_stride,
                        (const char *)in + left * element_size, in_stride, rows,
                        size_min(columns - left, strip), element_size);
}

/* Lists the output's axes, less those of length 1 and with neighbours that stay so merged. */
static unsigned simplify(unsigned rank, const uint64_t *dims, const unsigned *axes,
                         struct axis *list)
{
    unsigned count = 0;

    for (unsigned i = 0; i < rank; i++) {
        struct axis axis = {dims[axes[i]], 1, 1};

        for (unsigned later = axes[i] + 1; later < rank; later++)
            axis.in_stride *= dims[later];
        for (unsigned later = i + 1; later < rank; later++)
            axis.out_stride *= dims[axes[later]];
        if (axis.length == 1)
            continue;
        if (count > 0 && list[count - 1].in_stride == axis.in_stride * axis.length)
            axis.length *= list[--count].length;
        list[count++] = axis;
    }
    return count;
}

/* Takes an axis out of the loop over the rest. */
static struct axis take_axis(struct axis *axis)
{
    struct axis taken = *axis;

    axis->length = 1;
    return taken;
}

void permute(void *out, const void *in, size_t element_size, unsigned rank, const uint64_t *dims,
             const unsigned *axes)
{
    struct axis list[PERMUTE_MAX_RANK] = {{1, 1, 1}};
    unsigned count = (unsigned)size_max(simplify(rank, dims, axes, list), 1);
    struct axis along_out = take_axis(&list[count - 1]);
    struct axis along_in = {1, 1, 1};
    size_t planes = 1;

    for (unsigned i = 0; i < count; i++) {
        if (list[i].in_stride == 1 && along_out.in_stride != 1)
            along_in = take_axis(&list[i]);
        planes *= list[i].length;
    }
    for (size_t plane = 0; plane < planes; plane++) {
        const char *from = in;
        char *to = out;

        for (size_t i = count, rest = plane; i-- > 0; rest /= list[i].length) {
            from += rest % list[i].length * list[i].in_stride * element_size;
            to += rest % list[i].length * list[i].out_stride * element_size;
        }
        if (along_out.in_stride == 1)
            memcpy(to, from, along_out.length * element_size);
        else
            transpose(to, along_in.out_stride, from, along_out.in_stride, along_out.length,
                      along_in.length, element_size);
    }
}
