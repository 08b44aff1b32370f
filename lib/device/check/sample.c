#include "device/check/sample.h"

#include <math.h>
#include <string.h>

#include "base/size.h"
#include "kernels/array/random.h"

/* Samples take this share of what the processor would need for all the work. */
#define SAMPLED_SHARE (1.0 / 64)

/* No job is taken to need less of one thread. */
#define LEAST_SECONDS 20e-6

/* Ten times what the manual promises for floats, as a false alarm would cost the user a card. */
#define TOLERANCE 1e-4

static size_t draw(struct check *check, size_t limit)
{
    return random_bits(0, check->draws++) % limit;
}

size_t sample_random(struct check *check, size_t limit)
{
    pthread_mutex_lock(&check->lock);

    size_t number = draw(check, limit);
    pthread_mutex_unlock(&check->lock);
    return number;
}

struct pieces {
    struct span focus;
    struct span random;
};

/* Where the credit pays for only one piece, chance decides which. */
static struct pieces choose_pieces(struct check *check, const struct sample_space *space)
{
    double unit = space->share / (double)space->length;
    struct span focus = space->focus.count ? space->focus : (struct span){space->length - 1, 1};
    double least = fmin((space->margin + 1) * unit, space->share);
    double of_focus = fmin((space->margin + (double)focus.count) * unit, space->share);
    struct pieces pieces = {0};

    check->credit += space->share * SAMPLED_SHARE;
    if (!check->has_passed) {
        pieces.focus = focus;
    } else if ((space->is_suspect && check->credit >= 0) || check->credit >= of_focus + least ||
               (check->credit >= of_focus && draw(check, 2))) {
        pieces.focus = focus;
        check->credit -= of_focus;
    }
    if (check->credit >= least) {
        double affordable = fmax(check->credit / unit - space->margin, 1);

        pieces.random.count = (size_t)fmin(affordable, (double)space->length);
        pieces.random.first = draw(check, space->length - pieces.random.count + 1);
        check->credit -= fmin((space->margin + (double)pieces.random.count) * unit, space->share);
    }
    return pieces;
}

int sample_check(struct check *check, const void *job, unsigned queue, struct sample_space space)
{
    const struct cost *cost = &check->cost;
    double seconds = space.share * cost->effort / cost->throughput->estimate(&check->processor);
    struct pieces pieces = {{0, space.length}};

    check_count(check, space.share);
    if (!check_afford_whole(check, fmax(seconds, LEAST_SECONDS))) {
        pthread_mutex_lock(&check->lock);
        pieces = choose_pieces(check, &space);
        pthread_mutex_unlock(&check->lock);
    }
    if ((pieces.focus.count > 0 && space.compare(check, job, pieces.focus, queue) < 0) ||
        (pieces.random.count > 0 && space.compare(check, job, pieces.random, queue) < 0))
        return -1;
    pthread_mutex_lock(&check->lock);
    check->has_passed |= !space.is_blank;
    pthread_mutex_unlock(&check->lock);
    return 0;
}

int sample_run(struct check *check, const void *job, unsigned queue, struct sample_space space)
{
    return check_run_on_gpu(check, job, queue) < 0 ? -1 : sample_check(check, job, queue, space);
}

void sample_focus(struct sample_space *space, struct span lit, struct span *last_lit)
{
    struct span focus = lit.count > 0 ? lit : *last_lit;

    space->is_blank = lit.count == 0;
    space->is_suspect = space->is_blank && last_lit->count > 0;
    space->focus.first = size_min(focus.first, space->length - 1);
    space->focus.count = size_min(focus.count, space->length - space->focus.first);

    /* Until something has been lit, a still scene looks like a card that does nothing. */
    if (!space->is_blank || last_lit->count != SAMPLE_ANYWHERE.count)
        *last_lit = lit;
}

int sample_check_runs(const struct check *check, const struct runs *runs, uint64_t first,
                      uint64_t end)
{
    for (size_t i = 0; i < runs_count(runs); i++) {
        const struct run *run = &runs_table(runs)[i];

        if (run->offset < first || run->offset >= end || run->length > end - run->offset)
            return check_fail(check, "found an element out of order or out of bounds");
        first = run->offset + run->length;
    }
    return 0;
}

static double value_at(enum dtype dtype, const void *data, size_t index)
{
    if (dtype == DTYPE_U8)
        return ((const uint8_t *)data)[index];
    if (dtype == DTYPE_U16)
        return ((const uint16_t *)data)[index];
    return dtype == DTYPE_F32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

/* Floats are held to the largest of their piece, as a small result may be the difference of large
 * terms. A piece that is not finite is not judged: Vulkan need not keep infinities and NaN. */
static double tolerance_for(enum dtype dtype, const void *expected, size_t count)
{
    double largest = 1;

    if (!dtype_is_float(dtype))
        return 1;
    for (size_t i = 0; i < count; i++) {
        double size = fabs(value_at(dtype, expected, i));

        if (!isfinite(size))
            return INFINITY;
        largest = size > largest ? size : largest;
    }
    return TOLERANCE * largest;
}

int sample_compare(const struct check *check, enum dtype dtype, const void *found,
                   const void *expected, size_t size)
{
    if (memcmp(found, expected, size) == 0)
        return 0;

    size_t count = size / dtype_size(dtype);
    double tolerance = tolerance_for(dtype, expected, count);
    for (size_t i = 0; i < count && isfinite(tolerance); i++) {
        double value = value_at(dtype, found, i);
        double right = value_at(dtype, expected, i);

        if (!(fabs(value - right) <= tolerance))
            return check_fail(check, "found %.9g, expected %.9g", value, right);
    }
    return 0;
}
