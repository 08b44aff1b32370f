#include "base/dtype.h"

#include <string.h>

static const struct {
    const char *name;
    const char *long_name;
    size_t size;
    bool is_signed;
    bool is_float;
} dtypes[DTYPE_COUNT] = {
    [DTYPE_NONE] = {"none", "none", 1, false, false},
    [DTYPE_BOOL] = {"bool", "bool", 1, false, false},
    [DTYPE_U8] = {"u8", "uint8", 1, false, false},
    [DTYPE_I8] = {"i8", "int8", 1, true, false},
    [DTYPE_U16] = {"u16", "uint16", 2, false, false},
    [DTYPE_I16] = {"i16", "int16", 2, true, false},
    [DTYPE_U32] = {"u32", "uint32", 4, false, false},
    [DTYPE_I32] = {"i32", "int32", 4, true, false},
    [DTYPE_U64] = {"u64", "uint64", 8, false, false},
    [DTYPE_I64] = {"i64", "int64", 8, true, false},
    [DTYPE_F16] = {"f16", "float16", 2, true, true},
    [DTYPE_BF16] = {"bf16", "bfloat16", 2, true, true},
    [DTYPE_F32] = {"f32", "float32", 4, true, true},
    [DTYPE_F64] = {"f64", "float64", 8, true, true},
};

const char *dtype_name(enum dtype dtype)
{
    return dtypes[dtype].name;
}

size_t dtype_size(enum dtype dtype)
{
    return dtypes[dtype].size;
}

bool dtype_is_float(enum dtype dtype)
{
    return dtypes[dtype].is_float;
}

bool dtype_is_signed(enum dtype dtype)
{
    return dtypes[dtype].is_signed;
}

int dtype_parse(const char *text, enum dtype *dtype)
{
    for (enum dtype each = DTYPE_BOOL; each < DTYPE_COUNT; each++) {
        if (strcmp(text, dtypes[each].name) == 0 || strcmp(text, dtypes[each].long_name) == 0) {
            *dtype = each;
            return 0;
        }
    }
    return fail_usage(
        "found '%s', expected one of bool u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64", text);
}
