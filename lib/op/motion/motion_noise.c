/* The image is cut into cells, and a threshold lies a margin above the greatest difference in a
 * sample of the typical cell nearby. Greatest differences follow the long tail of compression
 * noise, which a median of pixels misses: that is often 0.
 *
 * A large object fills cells too. So only what has the grain of sensor noise may raise a threshold
 * freely; anything else, no further than the image as a whole suggests. */
#include "op/motion/motion_noise.h"

#include <math.h>
#include <string.h>

#include "base/extremes.h"
#include "base/quantile.h"
#include "kernels/array/convert.h"

enum {
    LEAST_CELLS = 6, /* so that an object does not fill them all */
    USUAL_SIDE = 12, /* smaller cells give too few samples, so only a tiny image has them */
    CELL_SAMPLES = 192,
    NEAR_CELLS = 9,
    BLOTCH_REACH = 3, /* cells */
    STEP = 1024,      /* pixels at a time, within the level 1 cache */
};

/* A smaller image is in the cache, and is sampled in less time than a thread takes to start. */
#define SHARED_SIZE (4 * MIB)

/* Gaussian noise passes this many standard deviations in 4 pixels of a million. */
#define DEVIATIONS 4.6

/* Of an 8-bit scale: what rounding and gentle compression do to a still image. */
#define LEAST_LEVEL 4.0

/* A change of light or coarse compression may affect only part of an image. So a cell this far up
 * the order counts too; but only up to a level, since it may just as well hold a large object. */
#define NOISY_SHARE 0.8
#define MOST_LOCAL_LEVEL 24.0

/* A cell is as noisy as its noisiest neighbour if its peak is this share of that one's. */
#define BORDER_SHARE 0.35

/* More of the cells within BLOTCH_REACH than a small object covers. */
#define BLOTCH_SHARE 0.1

/* For the long tail of H.264 at CRF 23 to 30. */
#define BLOTCH_MARGIN 1.6

/* Above most compression noise. */
#define CLEAR_LEVEL 12.0

/* In white noise the mean step from pixel to pixel is about 0.9 of the mean difference, and that is
 * about 0.25 of the greatest. Large objects have less of the first, and small ones of the second.
 */
#define GRAIN_STEP_SHARE 0.6
#define GRAIN_MEAN_SHARE 0.13

struct cell {
    size_t samples; /* 0 if the mask hides it */
    size_t clear;
    float peak;
    float sum;
    float steps;
    bool is_grainy; /* most cells around it have grain */
    float limited;  /* the peak, as far as it is plausible as noise */
    float median;   /* of those around it */
};

struct grid {
    enum isa isa;
    struct motion_job job;
    const struct luma *now;
    struct noise_map *map;
    float clear;    /* a difference above this is clearly motion, unless the noise has grain */
    float common;   /* the peak that NOISY_SHARE of the cells without grain stay below */
    float blotches; /* the peak to allow for where cells reach that here and there */
    size_t lines;   /* that are sampled of each cell */
    struct cell cells[NOISE_MOST_CELLS][NOISE_MOST_CELLS];
};

static void lay_out(struct grid *grid)
{
    const struct luma *now = grid->now;
    size_t side =
        size_max(size_div_up(size_max(now->width, now->height), NOISE_MOST_CELLS),
                 size_clamp(size_min(now->width, now->height) / LEAST_CELLS, 2, USUAL_SIDE));

    grid->map->width = now->width;
    grid->map->columns = size_max(now->width / side, 1);
    grid->map->cell_height = size_div_up(now->height, size_max(now->height / side, 1));
    grid->map->rows = size_div_up(now->height, grid->map->cell_height);
    grid->lines = size_min(size_max(CELL_SAMPLES / side, 2), grid->map->cell_height);
}

static void add_samples(struct cell *cell, const float *values, const uint8_t *mask, size_t count,
                        float clear)
{
    struct cell sums = *cell;

    for (size_t i = 0; i < count; i++) {
        if (mask && !mask[i])
            continue;
        sums.samples++;
        sums.clear += values[i] > clear;
        sums.peak = values[i] > sums.peak ? values[i] : sums.peak;
        sums.sum += values[i];
        sums.steps += fabsf(values[i] - values[i - (i > 0)]);
    }
    *cell = sums;
}

static void sample_line(const struct grid *grid, size_t line, struct cell *cells)
{
    const size_t width = grid->now->width;
    const uint8_t *mask = grid->job.mask;
    float motion[STEP]; /* of any type */
    float values[STEP];

    for (size_t first = 0, column = 0; first < width; first += STEP) {
        size_t end = size_min(first + STEP, width);

        motion_dense(&grid->job, line * width + first, end - first, motion);
        convert(grid->isa, DTYPE_F32, values, grid->job.dtype, motion, end - first);
        for (size_t at = first, next; at < end; at = next) {
            column += at == noise_map_left(grid->map, column + 1);
            next = size_min(noise_map_left(grid->map, column + 1), end);
            add_samples(&cells[column], values + (at - first),
                        mask ? mask + line * width + at : NULL, next - at, grid->clear);
        }
    }
}

static int sample_row(void *context, size_t row, unsigned worker)
{
    struct grid *grid = context;
    size_t top = size_min(row * grid->map->cell_height, grid->now->height - grid->map->cell_height);

    (void)worker;
    for (size_t i = 0; i < grid->lines; i++)
        sample_line(grid, top + (2 * i + 1) * grid->map->cell_height / (2 * grid->lines),
                    grid->cells[row]);
    return 0;
}

/* One of the nine cells around a cell, with those at the border repeated. */
static const struct cell *cell_near(const struct grid *grid, size_t row, size_t column,
                                    size_t which)
{
    return &grid->cells[size_clamp(row + which / 3, 1, grid->map->rows) - 1]
                       [size_clamp(column + which % 3, 1, grid->map->columns) - 1];
}

static bool is_rough(const struct cell *cell)
{
    return cell->steps > GRAIN_STEP_SHARE * cell->sum;
}

static bool has_grain(const struct cell *cell)
{
    return is_rough(cell) && cell->sum > GRAIN_MEAN_SHARE * cell->peak * (double)cell->samples;
}

static bool is_among_grain(const struct grid *grid, size_t row, size_t column)
{
    size_t count = 0;

    for (size_t i = 0; i < NEAR_CELLS; i++)
        count += has_grain(cell_near(grid, row, column, i));
    return count > NEAR_CELLS / 2;
}

/* Lowers to what is plausible for this image the peaks that are not of sensor noise. */
static void limit_peaks(struct grid *grid, double most_local)
{
    float peaks[NOISE_MOST_CELLS * NOISE_MOST_CELLS];
    float smooth_peaks[NOISE_MOST_CELLS * NOISE_MOST_CELLS];
    size_t count = 0;

    for (size_t i = 0; i < grid->map->rows * grid->map->columns; i++) {
        struct cell *cell = &grid->cells[i / grid->map->columns][i % grid->map->columns];

        cell->is_grainy = is_among_grain(grid, i / grid->map->columns, i % grid->map->columns);
        peaks[count] = cell->peak;
        smooth_peaks[count] = cell->is_grainy ? 0 : cell->peak;
        count += cell->samples > 0;
    }

    if (count == 0)
        return;
    grid->common = (float)lesser(quantile(smooth_peaks, count, NOISY_SHARE), most_local);
    grid->blotches = (float)lesser(BLOTCH_MARGIN * grid->common, most_local);

    double most = greater(quantile(peaks, count, 0.5), grid->common);
    for (size_t i = 0; i < grid->map->rows * grid->map->columns; i++) {
        struct cell *cell = &grid->cells[i / grid->map->columns][i % grid->map->columns];
        float *moving = &grid->map->moving[i / grid->map->columns][i % grid->map->columns];

        cell->limited = cell->peak;
        if (has_grain(cell) || cell->peak <= most)
            continue;
        *moving = (float)cell->clear / (float)cell->samples;
        cell->limited =
            (float)(is_rough(cell) ? greater(most, lesser(cell->peak, most_local)) : most);
    }
}

/* A median removes small objects, and leaves the border of a noisy part where it is. */
static float median_peak(const struct grid *grid, size_t row, size_t column)
{
    float peaks[NEAR_CELLS];
    size_t count = 0;

    for (size_t i = 0; i < NEAR_CELLS; i++) {
        const struct cell *cell = cell_near(grid, row, column, i);

        peaks[count] = cell->limited;
        count += cell->samples > 0;
    }
    return count > 0 ? quantile(peaks, count, 0.5) : 0;
}

/* Compression strikes blocks here and there, so a quiet cell among struck ones is not safe. */
static bool is_among_blotches(const struct grid *grid, size_t row, size_t column)
{
    size_t bottom = size_min(row + BLOTCH_REACH + 1, grid->map->rows);
    size_t right = size_min(column + BLOTCH_REACH + 1, grid->map->columns);
    size_t count = 0;
    size_t struck = 0;

    for (size_t y = row - size_min(row, BLOTCH_REACH); y < bottom; y++) {
        for (size_t x = column - size_min(column, BLOTCH_REACH); x < right; x++, count++)
            struck += grid->cells[y][x].peak > grid->common / 2 && !grid->cells[y][x].is_grainy;
    }
    return (double)struck > BLOTCH_SHARE * (double)count;
}

/* A cell that lies partly in a noisy part shows less of its noise, but needs the same threshold. */
static float noise_of(const struct grid *grid, size_t row, size_t column)
{
    const struct cell *cell = &grid->cells[row][column];
    float highest = 0;

    for (size_t i = 0; i < NEAR_CELLS; i++)
        highest = (float)greater(cell_near(grid, row, column, i)->median, highest);

    float noise = cell->peak > BORDER_SHARE * highest ? highest : cell->median;
    /* The blobs of MOTION_CENTERED are tested one by one, which is finer. */
    if (grid->job.mode != MOTION_CENTERED && noise < grid->blotches &&
        is_among_blotches(grid, row, column))
        return grid->blotches;
    return noise;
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

int motion_noise_thresholds(const struct host *host, const struct luma *now, double level,
                            struct noise_map *map, struct motion_job *job)
{
    struct grid grid = {host->isa, *job, now, map, (float)(CLEAR_LEVEL * level)};

    lay_out(&grid);
    memset(map->moving, 0, sizeof map->moving);
    grid.job.threshold = 0;
    if (buffer_prepare(&map->thresholds, map->rows * now->width, dtype_size(now->dtype)) < 0 ||
        pool_run(now->pixels.size >= SHARED_SIZE ? host->pool : NULL, map->rows, sample_row,
                 &grid) < 0)
        return -1;

    double margin = DEVIATIONS / typical_peak(grid.lines * noise_map_left(map, 1));
    limit_peaks(&grid, MOST_LOCAL_LEVEL * level / margin);
    for (size_t row = 0; row < map->rows; row++) {
        for (size_t column = 0; column < map->columns; column++)
            grid.cells[row][column].median = median_peak(&grid, row, column);
    }
    job->threshold = INFINITY;
    for (size_t row = 0; row < map->rows; row++) {
        for (size_t column = 0; column < map->columns; column++) {
            size_t left = noise_map_left(map, column);

            grid.job.threshold =
                greater(margin * noise_of(&grid, row, column), LEAST_LEVEL * level);
            motion_fill_threshold(&grid.job, noise_map_left(map, column + 1) - left,
                                  map->thresholds.data +
                                      (row * now->width + left) * dtype_size(now->dtype));
            job->threshold = lesser(job->threshold, motion_threshold(&grid.job));
        }
    }
    job->thresholds =
        (struct motion_thresholds){map->thresholds.data, now->width, map->cell_height};
    return 0;
}
