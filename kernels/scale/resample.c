/* The weights. Where a box's edge or the nearest pixel is a tie, rounding errors decide it, so
 * positions are worked out in the order in which Pillow does. */
#include "kernels/scale/resample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/size.h"

/* Leaves room in an i32 for 8 bits of sample, the negative lobes and the sign. */
enum {
    LONGEST_SHIFT = 22
};

/* Weights that are rounded one by one do not quite add up to 1. Up to this many, they are too near
 * it to change a flat image. */
enum {
    MOST_ROUNDED_ALONE = 4096
};

/* More weights than this are so small that balancing them would cost precision. */
enum {
    MOST_BALANCED = 8
};

/* In outputs. Longer ones would leave much of a tile outside any whole run of periods. */
enum {
    LONGEST_PERIOD = 4
};

/* Less than this is a filter's zero crossing. It must not carry a NaN from that far away. */
#define NEGLIGIBLE 1e-12

static double box(double x)
{
    return x > -0.5 && x <= 0.5;
}

static double triangle(double x)
{
    return fabs(x) < 1 ? 1 - fabs(x) : 0;
}

/* Keys' cubic with a = -1/2. */
static double cubic(double x)
{
    double d = fabs(x);

    if (d < 1)
        return (1.5 * d - 2.5) * d * d + 1;
    return d < 2 ? ((2.5 - 0.5 * d) * d - 4) * d + 2 : 0;
}

/* sinc(x) sinc(x/3), with one sine by sin 3t = 3 sin t - 4 sin^3 t. */
static double lanczos(double x)
{
    if (fabs(x) < NEGLIGIBLE || fabs(x) >= 3)
        return fabs(x) < NEGLIGIBLE;

    double angle = x * (M_PI / 3);
    double sine = sin(angle);
    return sine * sine * (3 - 4 * sine * sine) / (3 * angle * angle);
}

static const struct {
    double (*shape)(double x);
    double radius;
} filters[] = {
    [FILTER_NEAREST] = {box, 0.5},     [FILTER_BOX] = {box, 0.5},
    [FILTER_BILINEAR] = {triangle, 1}, [FILTER_BICUBIC] = {cubic, 2},
    [FILTER_LANCZOS] = {lanczos, 3},
};

/* Shrinking widens the filter, which prevents aliasing. The rows of a field are 2 apart. */
static double filter_scale(const struct resample_axis *axis)
{
    return (axis->step > 1 ? axis->step : 1) * (axis->interlaced ? 2 : 1);
}

static double centre_of(const struct resample_axis *axis, size_t output)
{
    return axis->origin + ((double)(axis->cropped + output) + 0.5) * axis->step;
}

static size_t input_at(const struct resample_axis *axis, double position)
{
    return position > 0 ? size_min((size_t)position, axis->inputs - 1) : 0;
}

/* The input of the output's own field that is nearest to a position. */
static size_t nearest_input(const struct resample_axis *axis, size_t output, double position)
{
    size_t input = input_at(axis, position);

    if (!axis->interlaced || input % 2 == output % 2 || axis->inputs == 1)
        return input;
    if (input == 0 || (input + 1 < axis->inputs && position >= (double)input + 0.5))
        return input + 1;
    return input - 1;
}

/* Converts between the order of the axis and the order in which its `length` items are stored. */
static struct span as_stored(const struct resample_axis *axis, struct span span, size_t length)
{
    return axis->reversed ? (struct span){length - span.first - span.count, span.count} : span;
}

/* The inputs under the filter: at least one. */
static struct span window(enum filter filter, const struct resample_axis *axis, size_t output)
{
    double centre = centre_of(axis, output);
    double radius = filters[filter].radius * filter_scale(axis);
    size_t first = input_at(axis, centre - radius + 0.5);
    double end = centre + radius + 0.5;

    return (struct span){first,
                         size_clamp(end > 0 ? (size_t)end : 0, first + 1, axis->inputs) - first};
}

struct span resample_reach(enum filter filter, const struct resample_axis *axis,
                           struct span outputs)
{
    struct span wanted = as_stored(axis, outputs, axis->outputs);
    struct span top = window(filter, axis, wanted.first);
    struct span bottom = window(filter, axis, wanted.first + wanted.count - 1);

    /* One more at each end covers the other half of a pair, and either side of a tie. */
    size_t first = top.first - (top.first > 0);
    size_t end = size_min(bottom.first + bottom.count + 1, axis->inputs);
    return as_stored(axis, (struct span){first, end - first}, axis->inputs);
}

static void find_nearest(struct taps *taps, const struct resample_axis *axis)
{
    double position = axis->origin + 0.5 * axis->step;

    for (size_t i = 0; i < axis->cropped; i++)
        position += axis->step;
    for (size_t i = 0; i < axis->outputs; i++) {
        taps->spans[i] = (struct span){nearest_input(axis, i, position), 1};
        position += axis->step;
    }
}

static struct span sample_filter(enum filter filter, const struct resample_axis *axis,
                                 size_t output, double *weights)
{
    struct span span = window(filter, axis, output);
    double centre = centre_of(axis, output);
    double inverse_scale = 1 / filter_scale(axis);
    double total = 0;
    size_t lead = 0;

    for (size_t k = 0; k < span.count; k++) {
        size_t input = span.first + k;

        weights[k] = axis->interlaced && input % 2 != output % 2
                         ? 0
                         : filters[filter].shape(((double)input - centre + 0.5) * inverse_scale);
        total += weights[k];
    }
    if (total < NEGLIGIBLE) {
        weights[0] = 1;
        return (struct span){axis->interlaced ? nearest_input(axis, output, centre) : span.first,
                             1};
    }
    while (span.count > 1 && fabs(weights[span.count - 1]) < NEGLIGIBLE)
        span.count--;
    while (lead + 1 < span.count && fabs(weights[lead]) < NEGLIGIBLE)
        lead++;
    for (size_t k = lead; k < span.count; k++)
        weights[k - lead] = weights[k] / total;
    return (struct span){span.first + lead, span.count - lead};
}

/* Gives one output's weights, which add up to 1, and the inputs that they are for. */
static struct span find_weights(enum filter filter, const struct resample_axis *axis, size_t output,
                                double *weights)
{
    size_t index = as_stored(axis, (struct span){output, 1}, axis->outputs).first;
    struct span span = sample_filter(filter, axis, index, weights);

    for (size_t k = 0; axis->reversed && k < span.count / 2; k++) {
        double first = weights[k];

        weights[k] = weights[span.count - 1 - k];
        weights[span.count - 1 - k] = first;
    }
    return as_stored(axis, span, axis->inputs);
}

/* Moves each weight by about a float's last place at 1, so that they add up to exactly 1 and leave
 * two bits for the sample. A constant such as 1, 3 or 0.75 then comes out exactly. */
static void balance_weights(double *weights, size_t count)
{
    const double unit = 0x1p-22;
    double sum = 0;
    double given = 0;

    for (size_t k = 0; k < count; k++) {
        sum += weights[k];
        weights[k] = rint(sum / unit) * unit - given;
        given += weights[k];
    }
}

static int find_reals(struct taps *taps, enum filter filter, const struct resample_axis *axis,
                      bool is_balanced)
{
    double widest = 2 * filters[filter].radius * filter_scale(axis) + 2;

    taps->stride = size_min((size_t)widest, axis->inputs);
    taps->reals = allocate(axis->outputs, taps->stride * sizeof *taps->reals);
    double *weights = taps->reals ? allocate(taps->stride, sizeof *weights) : NULL;
    if (!weights)
        return -1;
    for (size_t i = 0; i < axis->outputs; i++) {
        taps->spans[i] = find_weights(filter, axis, i, weights);
        taps->longest = size_max(taps->longest, taps->spans[i].count);
        if (is_balanced && taps->spans[i].count <= MOST_BALANCED)
            balance_weights(weights, taps->spans[i].count);
        for (size_t k = 0; k < taps->spans[i].count; k++)
            taps->reals[i * taps->stride + k] = (float)weights[k];
    }
    free(weights);
    return 0;
}

/* Rounds the running total instead of each weight, so that the sum is exact and flat stays flat. */
static void round_weights(int16_t *fixed, const float *reals, size_t count, unsigned shift)
{
    double total = 0;
    double sum = 0;
    long given = 0;

    for (size_t k = 0; k < count; k++)
        total += reals[k];

    double unit = (double)(1U << shift) / total;
    for (size_t k = 0; k < count; k++) {
        sum += reals[k];
        long due = lrint(sum * unit);
        fixed[k] = (int16_t)(due - given);
        given = due;
    }
}

/* The mean of an even count often ends in exactly a half, and then the way in which the one weight
 * was rounded decides. So it is rounded as in Pillow, which has the longest shift. */
static void round_box(int16_t *fixed, size_t count, unsigned shift)
{
    size_t finest = (size_t)1 << LONGEST_SHIFT;
    size_t whole = (size_t)1 << shift;
    bool up = 2 * (finest % count) >= count;

    for (size_t k = 0; k < count; k++)
        fixed[k] = (int16_t)(up ? size_div_up(whole, count) : whole / count);
}

/* Pillow's weights, rounded up for the first pass and down for the second. Each pass may then
 * differ from Pillow's by 1, but in opposite directions, so no sample differs by 2. */
static void round_bilinear(int16_t *fixed, const struct resample_axis *axis, size_t output,
                           unsigned shift, bool up)
{
    double weights[MOST_ROUNDED_ALONE];
    size_t count = find_weights(FILTER_BILINEAR, axis, output, weights).count;
    size_t unit = (size_t)1 << (LONGEST_SHIFT - shift);

    for (size_t k = 0; k < count; k++) {
        size_t finest = (size_t)lround(weights[k] * (1 << LONGEST_SHIFT));

        fixed[k] = (int16_t)(up ? size_div_up(finest, unit) : finest / unit);
    }
}

/* Replaces the reals by as many bits of them as the largest leaves room for. */
static int fix_weights(struct taps *taps, enum filter filter, const struct resample_axis *axis,
                       bool is_first_pass)
{
    size_t outputs = axis->outputs;
    size_t stride = 2;
    float largest = 0;

    for (size_t i = 0; i < outputs; i++)
        stride =
            size_max(stride, size_round_up(taps->spans[i].first % 2 + taps->spans[i].count, 2));
    for (size_t k = 0; k < outputs * taps->stride; k++)
        largest = fabsf(taps->reals[k]) > largest ? fabsf(taps->reals[k]) : largest;
    taps->shift = LONGEST_SHIFT;
    while (largest * (float)(1U << taps->shift) > INT16_MAX - 2)
        taps->shift--;

    taps->fixed = allocate(outputs, stride * sizeof *taps->fixed);
    if (!taps->fixed)
        return -1;
    for (size_t i = 0; i < outputs; i++) {
        struct span span = taps->spans[i];
        int16_t *fixed = taps->fixed + i * stride + span.first % 2;

        if (filter == FILTER_BOX && !axis->interlaced && span.count > 0 &&
            span.count <= MOST_ROUNDED_ALONE)
            round_box(fixed, span.count, taps->shift);
        else if (filter == FILTER_BILINEAR && taps->stride <= MOST_ROUNDED_ALONE)
            round_bilinear(fixed, axis, i, taps->shift, is_first_pass);
        else
            round_weights(fixed, taps->reals + i * taps->stride, span.count, taps->shift);
    }
    free(taps->reals);
    taps->reals = NULL;
    taps->stride = stride;
    return 0;
}

static bool repeats(const struct taps *taps, const struct period *period, size_t output)
{
    struct span span = taps->spans[output];
    struct span next = taps->spans[output + period->outputs];
    const float *weights = taps->reals + output * taps->stride;

    return next.first == span.first + period->inputs && next.count == span.count &&
           memcmp(weights, weights + period->outputs * taps->stride,
                  span.count * sizeof *weights) == 0;
}

/* Looks outwards from the middle, since the weights differ near the edges. */
static struct period find_period(const struct taps *taps, size_t outputs)
{
    const struct period none = {.outputs = 1};
    size_t middle = outputs / 2;

    if (taps->longest > RESAMPLE_CHAIN)
        return none;
    for (size_t length = 1; length <= LONGEST_PERIOD && middle + length < outputs; length++) {
        size_t from = taps->spans[middle].first;
        struct period period = {length, size_max(taps->spans[middle + length].first, from) - from};
        size_t first = middle;
        size_t last = middle;

        while (first > 0 && repeats(taps, &period, first - 1))
            first--;
        while (last + length < outputs && repeats(taps, &period, last))
            last++;
        period.within = (struct span){first, last + length - first};
        if (last - first > middle)
            return period;
    }
    return none;
}

static int find_taps(struct taps *taps, const struct resample_problem *problem,
                     const struct resample_axis *axis)
{
    taps->spans = allocate(axis->outputs, sizeof *taps->spans);
    if (!taps->spans)
        return -1;
    if (problem->filter == FILTER_NEAREST) {
        find_nearest(taps, axis);
        return 0;
    }
    if (find_reals(taps, problem->filter, axis, problem->dtype == DTYPE_F32) < 0)
        return -1;
    if (problem->dtype == DTYPE_U8)
        return fix_weights(taps, problem->filter, axis, axis == &problem->x);
    taps->period = find_period(taps, axis->outputs);
    return 0;
}

int resampler_init(struct resampler *resampler, const struct resample_problem *problem)
{
    *resampler = (struct resampler){.problem = *problem};
    if (find_taps(&resampler->x, problem, &problem->x) < 0)
        return -1;
    return find_taps(&resampler->y, problem, &problem->y);
}

static void free_taps(struct taps *taps)
{
    free(taps->spans);
    free(taps->reals);
    free(taps->fixed);
}

void resampler_free(struct resampler *resampler)
{
    free_taps(&resampler->x);
    free_taps(&resampler->y);
}
