#include "op/array/element.h"

#include <float.h>
#include <stdio.h>

#include "kernels/array/convert_check.h"

struct phrase element_phrase(enum dtype dtype, const void *data, size_t index,
                             const struct shape *shape, uint64_t offset)
{
    int digits = dtype == DTYPE_F64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    struct phrase phrase;

    snprintf(phrase.text, sizeof phrase.text, "%.*Lg%s%.200s", dtype_is_float(dtype) ? digits : 20,
             convert_element(dtype, data, index), shape->rank > 0 ? " at " : "",
             shape->rank > 0 ? shape_index_phrase(shape, offset).text : "");
    return phrase;
}

uint64_t element_offset(const struct piece *piece, size_t index)
{
    if (piece->kind != PIECE_RUNS)
        return index;

    const struct run *run = piece->runs;
    for (; index >= run->length; run++)
        index -= run->length;
    return run->offset + index;
}

int element_fail_rounded(struct phrase element)
{
    return fail("found %s, which f64 would change: subtract an offset first with tmap sub, or "
                "round with tcat --dtype f64",
                element.text);
}

int elements_require_f64(enum dtype dtype, const void *data, size_t count,
                         const struct shape *shape, uint64_t offset)
{
    size_t index = convert_find_rounded(dtype, data, count);

    if (index == count)
        return 0;
    return element_fail_rounded(element_phrase(dtype, data, index, shape, offset + index));
}
