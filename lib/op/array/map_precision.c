#include "op/array/map_precision.h"

#include <float.h>
#include <math.h>

#include "kernels/array/convert.h"
#include "kernels/array/convert_check.h"

/* Doubles that are looked at at a time, within the level 1 cache. */
enum {
    STEP = 1024
};

/* No integer of up to 16 bits is larger. */
#define NARROW_MAGNITUDE 0x1p16

static bool is_wider_than_f32(enum dtype dtype)
{
    return dtype_size(dtype) > (dtype_is_float(dtype) ? sizeof(float) : sizeof(int16_t));
}

/* A bound is quicker to find than a maximum, and these are enough to choose a type. */
static double bound_integers(enum dtype dtype, const void *values, size_t count)
{
    static const unsigned bits[] = {16, 23, 32};

    for (size_t i = 0; i < COUNT_OF(bits); i++) {
        if (convert_integers_within(dtype, values, count, bits[i]))
            return ldexp(1, (int)bits[i]);
    }
    return 0x1p64;
}

double map_step_whole_magnitude(const struct map_step *step)
{
    enum dtype dtype = step->record.dtype;
    size_t count = step->values.size / dtype_size(dtype);
    double values[STEP];
    double largest = 0;

    if (step->is_inexact)
        return INFINITY;
    if (!dtype_is_float(dtype))
        return bound_integers(dtype, step->values.data, count);
    for (size_t at = 0; at < count; at += STEP) {
        size_t length = size_min(count - at, STEP);

        convert(ISA_PORTABLE, DTYPE_F64, values, dtype, step->values.data + at * dtype_size(dtype),
                length);
        for (size_t i = 0; i < length; i++) {
            if (values[i] != rint(values[i]))
                return INFINITY;
            largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
        }
    }
    return largest <= 0x1p64 ? largest : INFINITY;
}

/* As a bound or a threshold, infinity would do as well as such a number. */
static bool overflows_f32(const struct map_step *step)
{
    const double *values = (const void *)step->values.data;
    bool overflows = false;

    if (step->record.dtype != DTYPE_F64 || (step->op > MAP_POW && step->op != MAP_WHERE))
        return false;
    for (size_t i = 0; i < step->values.size / sizeof *values; i++)
        overflows |= (fabs(values[i]) > FLT_MAX) & (fabs(values[i]) <= DBL_MAX);
    return overflows;
}

/* The elements of such a file become the result, and must not be rounded to the type of a mask. */
static bool selects_f64(const struct map_step *step)
{
    return step->op == MAP_WHERE && step->is_file && step->record.dtype == DTYPE_F64;
}

/* Counts the leading steps that add or subtract whole numbers, and bounds what they add. */
static size_t count_whole_steps(const struct chain *chain, double *total)
{
    size_t count = 0;

    for (; count < chain->count; count++) {
        const struct map_step *step = &chain->steps[count];
        bool is_sum = step->op == MAP_ADD || step->op == MAP_SUB;
        double magnitude = is_sum ? map_step_whole_magnitude(step) : INFINITY;

        if (isinf(magnitude))
            break;
        *total += magnitude;
    }
    return count;
}

struct map_precision map_precision_for(const struct chain *chain, enum dtype from, enum dtype to)
{
    bool is_integer = !dtype_is_float(from);
    double total = 0;
    size_t whole_steps = is_integer ? count_whole_steps(chain, &total) : 0;
    bool needs_f64 = is_wider_than_f32(from) || (to != DTYPE_NONE && is_wider_than_f32(to)) ||
                     total + NARROW_MAGNITUDE > F32_EXACT_LIMIT;

    if (is_integer && (dtype_size(from) == sizeof(int64_t) || total > 0x1p52))
        return (struct map_precision){DTYPE_F64, true, whole_steps};
    for (size_t i = 0; i < chain->count && !needs_f64; i++)
        needs_f64 = chain->steps[i].has_large_integer || overflows_f32(&chain->steps[i]) ||
                    selects_f64(&chain->steps[i]);
    return (struct map_precision){.dtype = needs_f64 ? DTYPE_F64 : DTYPE_F32};
}
