/* Element types. */
#ifndef BASE_DTYPE_H
#define BASE_DTYPE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* The numbers are those of tsr(5) and never change. */
enum dtype {
    DTYPE_NONE = 0,
    DTYPE_BOOL = 1,
    DTYPE_U8 = 2,
    DTYPE_I8 = 3,
    DTYPE_U16 = 4,
    DTYPE_I16 = 5,
    DTYPE_U32 = 6,
    DTYPE_I32 = 7,
    DTYPE_U64 = 8,
    DTYPE_I64 = 9,
    DTYPE_F16 = 10,
    DTYPE_BF16 = 11,
    DTYPE_F32 = 12,
    DTYPE_F64 = 13,
    DTYPE_COUNT,
};

enum {
    DTYPE_MAX_SIZE = 8
};

const char *dtype_name(enum dtype dtype);
size_t dtype_size(enum dtype dtype);
bool dtype_is_float(enum dtype dtype);
bool dtype_is_signed(enum dtype dtype); /* floats are */

/* Takes our names and NumPy's: "f32" or "float32". Failure is a usage error. */
MUST_CHECK int dtype_parse(const char *text, enum dtype *dtype);

#endif
