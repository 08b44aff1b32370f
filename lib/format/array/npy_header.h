/* The header of an npy array. In the file it is a Python dict literal. */
#ifndef FORMAT_NPY_HEADER_H
#define FORMAT_NPY_HEADER_H

#include "stream/input.h"
#include "stream/shape.h"

#define NPY_MAGIC "\x93NUMPY"

enum {
    NPY_MAGIC_SIZE = 6
};

struct npy_header {
    enum dtype dtype;
    struct shape shape;
    bool big_endian;
    bool fortran_order;
    bool is_unsupported; /* after a failure: the cause is not damage, but the type or the rank */
};

/* Reads versions 1 to 3, and leaves the input at the data. */
MUST_CHECK int npy_header_read(struct input *input, struct npy_header *header);

/* Makes a little-endian, C-order header, padded to a multiple of 64 and to at least `size`. */
MUST_CHECK int npy_header_make(enum dtype dtype, const struct shape *shape, size_t size,
                               struct buffer *bytes);

#endif
