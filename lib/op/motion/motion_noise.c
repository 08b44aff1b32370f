/* Noise is everywhere and motion is not. So tiles are sampled all over the image, and the
 * threshold lies a margin above the greatest difference of a typical tile. Greatest differences
 * follow the long tail of compression noise, which a median of pixels misses: that is often 0. */
#include "op/motion/motion_noise.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/array/convert.h"

enum {
    TILES_A_SIDE = 16,
    TILE_WIDTH = 128, /* wide and low, to touch few cache lines */
    TILE_HEIGHT = 8,
};

/* A smaller image is in the cache, and is sampled in less time than a thread takes to start. */
#define SHARED_SIZE MIB

/* Gaussian noise passes this many standard deviations in 4 pixels of a million. */
#define DEVIATIONS 4.6

/* Of an 8-bit scale: what rounding and gentle compression do to a still image. */
#define LEAST_LEVEL 4.0

/* Noise may lie in only part of an image, beside black bars or a burnt-out sky. So a tile this far
 * up the order counts too; but only up to a level, since it may just as well hold a large object.
 */
#define NOISY_SHARE 0.8
#define MOST_LOCAL_LEVEL 24.0

struct tiling {
    size_t counts[2];
    size_t sides[2];
};

struct sampling {
    enum isa isa;
    struct motion_job job;
    const struct luma *now;
    struct tiling tiling;
    double peaks[TILES_A_SIDE * TILES_A_SIDE];
};

static struct tiling tile(const struct luma *now)
{
    const size_t whole[] = {now->width, now->height};
    const size_t most[] = {TILE_WIDTH, TILE_HEIGHT};
    struct tiling tiling;

    for (unsigned axis = 0; axis < 2; axis++) {
        tiling.counts[axis] = size_clamp(whole[axis] / 2, 1, TILES_A_SIDE);
        tiling.sides[axis] = size_min(whole[axis] / tiling.counts[axis], most[axis]);
    }
    return tiling;
}

/* Each column of tiles is set lower than the last, so that they do not all miss the same rows. */
static size_t tile_start(const struct tiling *tiling, const struct luma *now, size_t index)
{
    size_t column = index % tiling->counts[0];
    size_t spare = now->height / tiling->counts[1] - tiling->sides[1];
    size_t top = index / tiling->counts[0] * now->height / tiling->counts[1] +
                 spare * column / tiling->counts[0];

    return top * now->width + column * now->width / tiling->counts[0];
}

/* The median of the greatest magnitude among `count` standard normal numbers. */
static double typical_peak(size_t count)
{
    double chance = 1 - pow(0.5, 1 / (double)count);
    double low = 0;
    double high = 8;

    while (high - low > 1e-3)
        *(erfc((low + high) / 2 * M_SQRT1_2) > chance ? &low : &high) = (low + high) / 2;
    return low;
}

/* What one step of an 8-bit scale comes to. Where the format does not say how much of its type it
 * uses, the contrast of the image does. */
static double level_size(const struct tiling *tiling, const struct luma *now)
{
    double low = INFINITY;
    double high = -INFINITY;

    if (now->dtype == DTYPE_U8 || now->depth > 0)
        return now->depth > 8 ? 1U << (now->depth - 8) : 1;
    for (size_t index = 0; index < tiling->counts[0] * tiling->counts[1]; index++) {
        size_t at = tile_start(tiling, now, index) * dtype_size(now->dtype);
        double value;

        convert(ISA_PORTABLE, DTYPE_F64, &value, now->dtype, now->pixels.data + at, 1);
        if (isfinite(value)) {
            low = fmin(low, value);
            high = fmax(high, value);
        }
    }
    return fmax(high - low, 0) / UINT8_MAX;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;

    return (a > b) - (a < b);
}

/* The rows of a tile lie far apart, and would be waited for one by one. */
static void prefetch_tile(const struct sampling *sampling, size_t start)
{
    const struct motion_job *job = &sampling->job;
    size_t size = dtype_size(job->dtype);

    for (size_t row = 0; row < sampling->tiling.sides[1]; row++) {
        for (size_t x = 0; x <= sampling->tiling.sides[0] * size; x += BUFFER_ALIGNMENT) {
            size_t at = (start + row * sampling->now->width) * size + x;

            __builtin_prefetch((const char *)job->now + at);
            __builtin_prefetch((const char *)job->others[0] + at);
            __builtin_prefetch((const char *)job->others[1] + at);
        }
    }
}

/* Samples one row of tiles. One that the mask hides gets a peak below 0. */
static int sample_row(void *context, size_t tile_row, unsigned worker)
{
    struct sampling *sampling = context;
    const struct tiling *tiling = &sampling->tiling;
    const struct motion_job *job = &sampling->job;
    size_t width = sampling->now->width;
    struct motion_blocks kept;

    (void)worker;
    for (size_t column = 0; column < tiling->counts[0]; column++) {
        size_t index = tile_row * tiling->counts[0] + column;
        size_t start = tile_start(tiling, sampling->now, index);
        bool hidden =
            job->mask && !job->mask[start + tiling->sides[1] / 2 * width + tiling->sides[0] / 2];
        double peak = hidden ? -1 : 0;

        prefetch_tile(sampling, start);
        for (size_t row = 0; !hidden && row < tiling->sides[1]; row++) {
            motion_scan(sampling->isa, job, start + row * width, tiling->sides[0], &kept);
            peak = fmax(peak, motion_peak(&kept, job->dtype));
        }
        sampling->peaks[index] = peak;
    }
    return 0;
}

int motion_noise_level(const struct host *host, const struct motion_job *job,
                       const struct luma *now, double *level)
{
    struct sampling sampling = {host->isa, *job, now, tile(now)};
    const struct tiling *tiling = &sampling.tiling;
    const double *peaks = sampling.peaks;
    size_t count = tiling->counts[0] * tiling->counts[1];
    double step = level_size(tiling, now);

    sampling.job.threshold = 0;
    if (pool_run(now->pixels.size >= SHARED_SIZE ? host->pool : NULL, tiling->counts[1], sample_row,
                 &sampling) < 0)
        return -1;
    qsort(sampling.peaks, count, sizeof *peaks, ascending);
    for (; count > 0 && *peaks < 0; count--)
        peaks++;
    *level = LEAST_LEVEL * step;
    if (count == 0)
        return 0;

    double margin = DEVIATIONS / typical_peak(tiling->sides[0] * tiling->sides[1]);
    double local = margin * peaks[(size_t)(NOISY_SHARE * (double)(count - 1))];
    *level =
        fmax(*level, fmax(margin * peaks[(count - 1) / 2], fmin(local, MOST_LOCAL_LEVEL * step)));
    return 0;
}
