/* The image is cut into cells, and a threshold lies a margin above the greatest difference in a
 * sample of the typical cell nearby. Greatest differences follow the long tail of compression
 * noise, which a median of pixels misses: that is often 0.
 *
 * A large object fills cells too. So only what has the grain of sensor noise may raise a threshold
 * far; anything else, no further than the image as a whole suggests. */
#include "op/motion/motion_noise.h"

#include <math.h>

#include "base/extremes.h"
#include "base/quantile.h"
#include "kernels/array/convert.h"
#include "kernels/motion/motion_sample.h"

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

/* Gaussian noise passes a threshold in 4 pixels of a million, or in about two of a larger image.
 * Each further one costs reads of four more images. */
#define LEAST_NOISE_PIXELS 170000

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

/* Stronger grain in part of an image is the texture of an object. */
#define MOST_GRAIN_LEVEL 96.0

struct cell {
    struct motion_sample sample;
    size_t samples; /* 0 if the mask hides it */
    bool has_grain;
    float limited; /* its peak, as far as that is plausible as noise */
    float median;  /* of those around it */
};

struct grid {
    enum isa isa;
    struct motion_job job;
    const struct luma *now;
    struct noise_map *map;
    double level;
    size_t lines;   /* that are sampled of each cell */
    double margin;  /* from a typical peak to its threshold */
    float common;   /* the peak that NOISY_SHARE of the cells without grain stay below */
    float blotches; /* the peak to allow for where cells reach that here and there */
    struct cell cells[NOISE_MOST_CELLS][NOISE_MOST_CELLS];
};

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
    grid->margin = typical_peak(size_max(now->width * now->height / 3, LEAST_NOISE_PIXELS)) /
                   typical_peak(grid->lines * noise_map_left(grid->map, 1));
}

/* Sets to 0 the values that the mask hides, and returns how many are left. */
static size_t apply_mask(float *values, const uint8_t *mask, size_t count)
{
    size_t left = 0;

    for (size_t i = 0; i < count; i++) {
        values[i] = mask[i] ? values[i] : 0;
        left += mask[i] != 0;
    }
    return left;
}

static void sample_line(const struct grid *grid, size_t line, struct cell *cells)
{
    const size_t width = grid->now->width;
    const uint8_t *mask = grid->job.mask;
    float motion[STEP]; /* of any type */
    float values[1 + STEP];

    for (size_t first = 0, column = 0; first < width; first += STEP) {
        size_t end = size_min(first + STEP, width);

        motion_dense(&grid->job, line * width + first, end - first, motion);
        convert(grid->isa, DTYPE_F32, values + 1, grid->job.dtype, motion, end - first);
        values[0] = values[1];
        for (size_t at = first; at < end;) {
            size_t right = noise_map_left(grid->map, column + 1);
            size_t count = size_min(right, end) - at;
            float *part = values + 1 + (at - first);

            cells[column].samples +=
                mask ? apply_mask(part, mask + line * width + at, count) : count;
            motion_sample_add(&cells[column].sample, part, count,
                              (float)(CLEAR_LEVEL * grid->level));
            at += count;
            column += at == right;
        }
    }
}

static bool is_rough(const struct cell *cell)
{
    return cell->sample.steps > GRAIN_STEP_SHARE * cell->sample.sum;
}

static int sample_row(void *context, size_t row, unsigned worker)
{
    struct grid *grid = context;
    size_t top = size_min(row * grid->map->cell_height, grid->now->height - grid->map->cell_height);

    (void)worker;
    for (size_t i = 0; i < grid->lines; i++)
        sample_line(grid, top + (2 * i + 1) * grid->map->cell_height / (2 * grid->lines),
                    grid->cells[row]);
    for (struct cell *cell = grid->cells[row]; cell < grid->cells[row] + grid->map->columns; cell++)
        cell->has_grain =
            is_rough(cell) &&
            cell->sample.sum > GRAIN_MEAN_SHARE * cell->sample.peak * (double)cell->samples;
    return 0;
}

/* The nine cells around a cell. It stands in for those that are hidden, and the nearest for those
 * beyond the border. */
static void find_near(const struct grid *grid, size_t row, size_t column,
                      const struct cell *near[NEAR_CELLS])
{
    const size_t rows[] = {row - (row > 0), row, row + (row + 1 < grid->map->rows)};
    const size_t columns[] = {column - (column > 0), column,
                              column + (column + 1 < grid->map->columns)};

    for (size_t y = 0; y < COUNT_OF(rows); y++) {
        for (size_t x = 0; x < COUNT_OF(columns); x++) {
            const struct cell *cell = &grid->cells[rows[y]][columns[x]];

            *near++ = cell->samples > 0 ? cell : &grid->cells[row][column];
        }
    }
}

static bool is_among_grain(const struct grid *grid, size_t row, size_t column)
{
    const struct cell *near[NEAR_CELLS];
    size_t count = 0;

    find_near(grid, row, column, near);
    for (size_t i = 0; i < NEAR_CELLS; i++)
        count += near[i]->has_grain;
    return count > NEAR_CELLS / 2;
}

/* The peak whose threshold is at this level. */
static double peak_of_level(const struct grid *grid, double level)
{
    return isinf(level) ? level : level * grid->level / grid->margin;
}

/* Returns the greatest peak that the image as a whole makes plausible. */
static double survey_peaks(struct grid *grid)
{
    const double most_local = peak_of_level(grid, MOST_LOCAL_LEVEL);
    float peaks[NOISE_MOST_CELLS * NOISE_MOST_CELLS];
    float smooth_peaks[NOISE_MOST_CELLS * NOISE_MOST_CELLS];
    size_t count = 0;

    for (size_t row = 0; row < grid->map->rows; row++) {
        for (size_t column = 0; column < grid->map->columns; column++) {
            struct cell *cell = &grid->cells[row][column];

            grid->map->is_grainy[row][column] = is_among_grain(grid, row, column);
            peaks[count] = cell->sample.peak;
            smooth_peaks[count] = grid->map->is_grainy[row][column] ? 0 : cell->sample.peak;
            count += cell->samples > 0;
        }
    }
    if (count == 0)
        return 0;
    grid->common = (float)lesser(quantile(smooth_peaks, count, NOISY_SHARE), most_local);
    grid->blotches = (float)lesser(BLOTCH_MARGIN * grid->common, most_local);
    return greater(quantile(peaks, count, 0.5), grid->common);
}

static void limit_peaks(struct grid *grid, double most)
{
    /* Without a known scale, a level follows the contrast, of which noise may be the most. */
    const double most_grain = luma_has_scale(grid->now) ? MOST_GRAIN_LEVEL : INFINITY;

    for (size_t row = 0; row < grid->map->rows; row++) {
        for (size_t column = 0; column < grid->map->columns; column++) {
            struct cell *cell = &grid->cells[row][column];
            double level = cell->has_grain ? most_grain : is_rough(cell) ? MOST_LOCAL_LEVEL : 0;
            bool moves = !cell->has_grain && cell->sample.peak > most;

            cell->limited =
                (float)lesser(cell->sample.peak, greater(most, peak_of_level(grid, level)));
            grid->map->moving[row][column] = moves ? cell->sample.clear / (float)cell->samples : 0;
        }
    }
}

static double median_of_three(double a, double b, double c)
{
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

/* A median removes small objects, and leaves the border of a noisy part where it is. */
static float median_peak(const struct grid *grid, size_t row, size_t column)
{
    const struct cell *near[NEAR_CELLS];
    double low = 0;
    double middles[3];
    double high = INFINITY;

    find_near(grid, row, column, near);
    for (size_t i = 0; i < COUNT_OF(middles); i++) {
        double a = near[3 * i]->limited;
        double b = near[3 * i + 1]->limited;
        double c = near[3 * i + 2]->limited;

        low = greater(low, lesser(lesser(a, b), c));
        middles[i] = median_of_three(a, b, c);
        high = lesser(high, greater(greater(a, b), c));
    }
    return (float)median_of_three(low, median_of_three(middles[0], middles[1], middles[2]), high);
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
            struck +=
                grid->cells[y][x].sample.peak > grid->common / 2 && !grid->map->is_grainy[y][x];
    }
    return (double)struck > BLOTCH_SHARE * (double)count;
}

/* A cell that lies partly in a noisy part shows less of its noise, but needs the same threshold. */
static double threshold_of(const struct grid *grid, size_t row, size_t column)
{
    const struct cell *cell = &grid->cells[row][column];
    const struct cell *near[NEAR_CELLS];
    double highest = 0;

    find_near(grid, row, column, near);
    for (size_t i = 0; i < NEAR_CELLS; i++)
        highest = greater(near[i]->median, highest);

    double peak = greater(cell->sample.peak > BORDER_SHARE * highest ? highest : cell->median,
                          peak_of_level(grid, LEAST_LEVEL));
    /* The blobs of MOTION_CENTERED are tested in more ways, which is finer. */
    if (grid->job.mode != MOTION_CENTERED && peak < grid->blotches &&
        is_among_blotches(grid, row, column))
        peak = grid->blotches;
    return greater(grid->margin * peak, LEAST_LEVEL * grid->level);
}

/* Returns the lowest threshold. */
static double write_thresholds(const struct grid *grid)
{
    const struct noise_map *map = grid->map;
    const size_t size = dtype_size(grid->job.dtype);
    double lowest = INFINITY;

    for (size_t row = 0; row < map->rows; row++) {
        for (size_t column = 0, left = 0, right; column < map->columns; column++, left = right) {
            float threshold = motion_threshold(grid->job.dtype, threshold_of(grid, row, column));

            right = noise_map_left(map, column + 1);
            motion_fill(grid->job.dtype, map->thresholds.data + (row * map->width + left) * size,
                        threshold, right - left);
            lowest = lesser(lowest, threshold);
        }
    }
    return lowest;
}

int motion_noise_thresholds(const struct host *host, const struct luma *now, double level,
                            struct noise_map *map, struct motion_job *job)
{
    struct grid grid = {host->isa, *job, now, map, level};

    lay_out(&grid);
    grid.job.threshold = 0;
    if (buffer_prepare(&map->thresholds, map->rows * now->width, dtype_size(now->dtype)) < 0 ||
        pool_run(now->pixels.size >= SHARED_SIZE ? host->pool : NULL, map->rows, sample_row,
                 &grid) < 0)
        return -1;
    limit_peaks(&grid, survey_peaks(&grid));
    for (size_t row = 0; row < map->rows; row++) {
        for (size_t column = 0; column < map->columns; column++)
            grid.cells[row][column].median = median_peak(&grid, row, column);
    }
    job->threshold = write_thresholds(&grid);
    job->thresholds =
        (struct motion_thresholds){map->thresholds.data, now->width, map->cell_height};
    return 0;
}
