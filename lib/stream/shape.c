#include "stream/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/size.h"

int shape_check(const struct shape *shape, enum dtype dtype)
{
    uint64_t bytes = dtype_size(dtype);

    for (unsigned axis = 0; axis < shape->rank; axis++) {
        if (!size_mul(bytes, size_max(shape->dims[axis], 1), &bytes))
            return fail("found %s %s, expected a tensor of less than 2^63 bytes", dtype_name(dtype),
                        shape_phrase(shape, false).text);
    }
    return 0;
}

uint64_t shape_product(const struct shape *shape, unsigned first)
{
    uint64_t product = 1;

    for (unsigned axis = first; axis < shape->rank; axis++)
        product *= shape->dims[axis];
    return product;
}

bool shape_equal(const struct shape *a, const struct shape *b, unsigned first)
{
    if (a->rank != b->rank)
        return false;
    for (unsigned axis = first; axis < a->rank; axis++) {
        if (a->dims[axis] != b->dims[axis])
            return false;
    }
    return true;
}

int shape_append(struct shape *shape, uint64_t length)
{
    if (shape->rank >= MAX_RANK)
        return fail("a tensor may have at most %d axes", MAX_RANK);
    shape->dims[shape->rank++] = length;
    return 0;
}

int shape_prepend(struct shape *shape, uint64_t length)
{
    if (shape_append(shape, 0) < 0)
        return -1;
    memmove(shape->dims + 1, shape->dims, (shape->rank - 1) * sizeof shape->dims[0]);
    shape->dims[0] = length;
    return 0;
}

void shape_remove(struct shape *shape, unsigned axis)
{
    shape->rank--;
    memmove(shape->dims + axis, shape->dims + axis + 1, (shape->rank - axis) * sizeof *shape->dims);
}

struct shape shape_permuted(const struct shape *shape, const unsigned *axes)
{
    struct shape permuted = {.rank = shape->rank};

    for (unsigned axis = 0; axis < shape->rank; axis++)
        permuted.dims[axis] = shape->dims[axes[axis]];
    return permuted;
}

struct phrase shape_index_phrase(const struct shape *shape, uint64_t offset)
{
    struct shape index = {.rank = shape->rank};

    for (unsigned axis = shape->rank; axis-- > 1; offset /= shape->dims[axis])
        index.dims[axis] = offset % shape->dims[axis];
    index.dims[0] = offset;
    return shape_phrase(&index, false);
}

int shape_parse(const char *text, struct shape *shape, unsigned *unknown)
{
    const char *cursor = text;

    *shape = (struct shape){0};
    if (unknown)
        *unknown = MAX_RANK;
    if (strcmp(text, "scalar") == 0)
        return 0;
    while (shape->rank < MAX_RANK) {
        uint64_t length = 1;

        if (unknown && *unknown == MAX_RANK && strncmp(cursor, "-1", 2) == 0) {
            *unknown = shape->rank;
            cursor += 2;
        } else if (!text_scan_u64(&cursor, &length)) {
            break;
        }
        shape->dims[shape->rank++] = length;
        if (*cursor == '\0')
            return 0;
        if (!strchr("x,", *cursor++))
            break;
    }
    return fail_usage("found '%s', expected a shape of at most %d axes, such as 4096x128", text,
                      MAX_RANK);
}

struct phrase shape_phrase(const struct shape *shape, bool open)
{
    struct phrase phrase = {"["};
    size_t length = 1;

    for (unsigned axis = 0; axis < shape->rank; axis++) {
        if (axis > 0)
            phrase.text[length++] = ',';
        if (axis == 0 && open)
            phrase.text[length++] = '?';
        else
            length += (size_t)snprintf(phrase.text + length, sizeof phrase.text - length,
                                       "%" PRIu64, shape->dims[axis]);
    }
    phrase.text[length] = ']';
    return phrase;
}
