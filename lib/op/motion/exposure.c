/* A change is taken for one of exposure only if most spots share it, so a large object is none. */
#include "op/motion/exposure.h"

#include <math.h>

#include "base/extremes.h"
#include "base/quantile.h"

enum {
    SPOT_WIDTH = 16,
    LEAST_SPOTS = 16,
};

/* The rest are in levels of an 8-bit scale. */
#define VIDEO_BLACK 16.0
#define LEAST_CHANGE 1.5  /* well below any automatic threshold */
#define STEADY_CHANGE 0.3 /* of the typical spot, which leaves brighter ones below the last */
#define TOLERANCE 3.0     /* of a spot that fits a line */
#define LEAST_SPREAD 4.0  /* spots that differ by less say little about the gain */

struct line {
    double gain;
    double offset;
};

struct pairs {
    size_t count;
    float from[BRIGHTNESS_SPOTS];
    float to[BRIGHTNESS_SPOTS];
    double level;
};

static float spot_mean(const struct luma *image, const uint8_t *mask, size_t first, size_t width)
{
    float sum = 0;

    for (size_t at = first; at < first + width; at++)
        sum += mask && !mask[at] ? NAN : luma_at(image, at);
    return sum / (float)width;
}

static double level_of(const struct brightness *brightness, const struct luma *image)
{
    double low = INFINITY;
    double high = -INFINITY;

    if (luma_has_scale(image))
        return image->depth > 8 ? 1U << (image->depth - 8) : 1;
    for (size_t i = 0; i < brightness->count; i++) {
        if (isfinite(brightness->spots[i])) {
            low = lesser(low, brightness->spots[i]);
            high = greater(high, brightness->spots[i]);
        }
    }
    return greater(high - low, 0) / UINT8_MAX;
}

void brightness_measure(struct brightness *brightness, const struct luma *image,
                        const uint8_t *mask)
{
    size_t columns = size_min(image->width, BRIGHTNESS_SPOTS_A_SIDE);
    size_t width = size_min(image->width / columns, SPOT_WIDTH);

    brightness->count = columns * size_min(image->height, BRIGHTNESS_SPOTS_A_SIDE);
    for (size_t i = 0; i < brightness->count; i++) {
        size_t row = i * image->height / brightness->count;
        size_t column = i % columns * image->width / columns;

        brightness->spots[i] = spot_mean(image, mask, row * image->width + column, width);
    }
    brightness->level = level_of(brightness, image);
}

static double miss_of(const struct pairs *pairs, size_t index, struct line line)
{
    return fabs(pairs->to[index] - (line.gain * pairs->from[index] + line.offset));
}

static double cost_of(const struct pairs *pairs, struct line line)
{
    double cost = 0;

    for (size_t i = 0; i < pairs->count; i++)
        cost += lesser(miss_of(pairs, i, line), TOLERANCE * pairs->level);
    return cost;
}

static struct line median_offset(const struct pairs *pairs)
{
    float changes[BRIGHTNESS_SPOTS];

    for (size_t i = 0; i < pairs->count; i++)
        changes[i] = pairs->to[i] - pairs->from[i];
    return (struct line){1, quantile(changes, pairs->count, 0.5)};
}

static struct line median_gain(const struct pairs *pairs, double black)
{
    float gains[BRIGHTNESS_SPOTS];
    size_t count = 0;

    for (size_t i = 0; i < pairs->count; i++) {
        if (pairs->from[i] > black + LEAST_SPREAD * pairs->level)
            gains[count++] = (float)((pairs->to[i] - black) / (pairs->from[i] - black));
    }

    double gain = 2 * count > pairs->count ? quantile(gains, count, 0.5) : 1;
    return (struct line){gain, black - gain * black};
}

/* Least squares over the spots that nearly fit. Sets the most that the result changes any of them.
 */
static struct line refine(const struct pairs *pairs, struct line line, double *change)
{
    const double least_spread = LEAST_SPREAD * pairs->level;
    double count = 0;
    double sums[2] = {0};     /* of the spots, and of what the line leaves */
    double products[2] = {0}; /* of the spots with each of those */
    double low = INFINITY;
    double high = -INFINITY;

    for (size_t i = 0; i < pairs->count; i++) {
        double from = pairs->from[i];
        double rest = pairs->to[i] - (line.gain * from + line.offset);

        if (!(fabs(rest) <= TOLERANCE * pairs->level))
            continue;
        count++;
        sums[0] += from;
        sums[1] += rest;
        products[0] += from * from;
        products[1] += from * rest;
        low = lesser(low, from);
        high = greater(high, from);
    }
    *change = 0;
    if (count == 0)
        return line;

    double slope = (products[1] - sums[0] * sums[1] / count) /
                   (products[0] - sums[0] * sums[0] / count + count * least_spread * least_spread);
    line.gain += slope;
    line.offset += (sums[1] - slope * sums[0]) / count;
    *change = greater(fabs((line.gain - 1) * low + line.offset),
                      fabs((line.gain - 1) * high + line.offset));
    return line;
}

static struct motion_exposure exposure_of(struct line line, enum dtype dtype)
{
    const double unit = 1 << MOTION_GAIN_BITS;
    double most = dtype == DTYPE_F32  ? MOTION_MOST_CORRECTED
                  : dtype == DTYPE_U8 ? UINT8_MAX
                                      : UINT16_MAX;

    if (!(line.gain <= MOTION_MAX_GAIN && line.gain * MOTION_MAX_GAIN >= 1 &&
          fabs(line.offset) <= most))
        return (struct motion_exposure){0};
    return (struct motion_exposure){(float)(round(line.gain * unit) / unit),
                                    (float)(dtype == DTYPE_F32 ? line.offset : round(line.offset))};
}

struct motion_exposure exposure_between(const struct brightness *now,
                                        const struct brightness *other, enum dtype dtype)
{
    struct pairs pairs = {.level = now->level};
    double change;

    for (size_t i = 0; i < now->count; i++) {
        pairs.from[pairs.count] = other->spots[i];
        pairs.to[pairs.count] = now->spots[i];
        pairs.count += isfinite(now->spots[i] - other->spots[i]) != 0;
    }
    if (pairs.count < LEAST_SPOTS || pairs.level == 0)
        return (struct motion_exposure){0};

    struct line best = median_offset(&pairs);
    if (fabs(best.offset) < STEADY_CHANGE * pairs.level)
        return (struct motion_exposure){0};

    const struct line lines[] = {median_gain(&pairs, 0),
                                 median_gain(&pairs, VIDEO_BLACK * pairs.level)};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        best = cost_of(&pairs, lines[i]) < cost_of(&pairs, best) ? lines[i] : best;
    best = refine(&pairs, best, &change);
    return change >= LEAST_CHANGE * pairs.level ? exposure_of(best, dtype)
                                                : (struct motion_exposure){0};
}
