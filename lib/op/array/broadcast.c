#include "op/array/broadcast.h"

#include <string.h>

#include "base/size.h"

/* The length of an axis counted from the last, which is 1 past the first. */
static uint64_t length_from_end(const struct shape *shape, unsigned back)
{
    return back < shape->rank ? shape->dims[shape->rank - 1 - back] : 1;
}

bool broadcast_join(struct shape *joint, const struct shape *shape)
{
    struct shape wider = {joint->rank > shape->rank ? joint->rank : shape->rank};

    for (unsigned back = 0; back < wider.rank; back++) {
        uint64_t a = length_from_end(joint, back);
        uint64_t b = length_from_end(shape, back);

        if (a != b && a != 1 && b != 1)
            return false;
        wider.dims[wider.rank - 1 - back] = a == 1 ? b : a;
    }
    *joint = wider;
    return true;
}

struct broadcast broadcast_plan(const struct shape *from, const struct shape *to)
{
    struct broadcast plan = {.rank = 1, .dims = {1}};
    uint64_t stride = 1;

    for (unsigned back = 0; back < to->rank; back++) {
        uint64_t own = length_from_end(from, back);
        uint64_t length = length_from_end(to, back);
        unsigned top = plan.rank - 1;

        if (back + 1 == to->rank && own == 1)
            length = SIZE_LIMIT / shape_product(to, 1);
        if (length == 1)
            continue;
        if (plan.dims[top] > 1 && (plan.strides[top] == 0) != (own == 1))
            plan.dims[top = plan.rank++] = 1;
        if (plan.dims[top] == 1)
            plan.strides[top] = own == 1 ? 0 : stride;
        plan.dims[top] *= length;
        stride *= own;
    }
    return plan;
}

static void repeat(void *out, const void *element, size_t element_size, size_t count)
{
    for (size_t i = 0; element_size == sizeof(float) && i < count; i++)
        ((float *)out)[i] = *(const float *)element;
    for (size_t i = 0; element_size == sizeof(double) && i < count; i++)
        ((double *)out)[i] = *(const double *)element;
}

void broadcast_fill(const struct broadcast *plan, const void *array, size_t element_size,
                    uint64_t offset, size_t count, void *out)
{
    uint64_t index[MAX_RANK] = {0};

    for (unsigned axis = 0; axis < plan->rank; offset /= plan->dims[axis++])
        index[axis] = offset % plan->dims[axis];
    while (count > 0) {
        size_t step = size_min(count, plan->dims[0] - index[0]);
        const char *from = array;

        for (unsigned axis = 0; axis < plan->rank; axis++)
            from += index[axis] * plan->strides[axis] * element_size;
        if (plan->strides[0] == 0)
            repeat(out, from, element_size, step);
        else
            memcpy(out, from, step * element_size);
        out = (char *)out + step * element_size;
        count -= step;
        index[0] = 0;
        for (unsigned axis = 1; axis < plan->rank && ++index[axis] == plan->dims[axis]; axis++)
            index[axis] = 0;
    }
}
