/* A threshold suits a whole cell, but noise gathers at edges, and a shadow is no noise at all. The
 * constants were set on H.264, VP9 and MPEG-4 of real rooms and streets. */
#include "op/motion/blob_filter.h"

#include <math.h>

#include "base/extremes.h"

enum {
    REACH = 2,          /* pixels: how far shake and ringing carry an edge */
    SAMPLED_SPANS = 8,  /* about as many of a blob's spans are looked at */
    FAINT_PIXELS = 8,   /* the most that a faint blob has */
    NOISE_PIXELS = 100, /* a larger blob is not of their crowd */
    CROWD_CELLS = 6,    /* how far a crowd reaches */
    LEAST_SHADOW = 8,   /* pixels along each side */
};

/* The values of an object exceed half the threshold by this many thresholds in all. That takes one
 * pixel of twice the threshold, two of 1.25 times, or any three. */
#define LEAST_EXCESS 1.5

/* A faint blob's peak is at most this many thresholds. Noise among them reaches above the threshold
 * by up to this many times their mean excess, times the logarithm of their number. */
#define FAINT_RATIO 2.0
#define CROWD_REACH 3.0

/* A crowd may also be of real particles, so it hides no peak above this many thresholds. */
#define CLEAR_RATIO 2.5

/* Around the peak of a mottled blob, changes one way come to this share of those the other way. */
#define MOTTLE_SHARE 0.2
#define MOST_MOTTLE_LEVEL 24.0

/* A place is unsteady if the other frames differ among themselves by this share of a blob's peak.
 * An object there lies outside the range of the background nearby, on average by this share of the
 * threshold and by this many levels. */
#define UNSTEADY_SHARE 0.4
#define NOVEL_SHARE 0.5
#define NOVEL_LEVEL 6.0

/* A soft shadow takes at most this share of the light, and its depth changes within 2 * REACH
 * pixels by less than these shares of its peak and of the threshold together. */
#define SHADOW_DEPTH 0.5
#define SHADOW_STEP_OF_PEAK 0.4
#define SHADOW_STEP_OF_THRESHOLD 0.5

/* What the samples of a blob show. */
struct evidence {
    size_t skipped; /* pixels since the last sample */
    double samples;
    double novelty; /* summed */
    bool is_shadow;
    bool is_kept;
};

/* The faint blobs of a cell. */
struct crowd {
    float count;
    float excess; /* of their peaks over the threshold, summed */
};

struct scene {
    const struct motion_job *job;
    const struct luma *now;
    double level;
    const struct noise_map *map;
    struct crowd crowds[NOISE_MOST_CELLS][NOISE_MOST_CELLS];
};

static double threshold_of(const struct scene *scene, const struct blob *blob)
{
    const struct motion_thresholds *map = &scene->job->thresholds;

    return motion_pixel(scene->job->dtype, map->rows,
                        blob->peak_at[1] / map->repeat * map->width + blob->peak_at[0]);
}

static double corrected(const struct scene *scene, size_t other, double value)
{
    const struct motion_exposure exposure = scene->job->exposures[other];

    return exposure.gain != 0 ? value * exposure.gain + exposure.offset : value;
}

static double other_at(const struct scene *scene, size_t other, size_t pixel)
{
    return corrected(scene, other,
                     motion_pixel(scene->job->dtype, scene->job->others[other], pixel));
}

/* The pixels within `reach` of one, as far as the image goes: first and last. */
struct square {
    size_t x[2];
    size_t y[2];
};

static struct square square_around(const struct luma *image, size_t x, size_t y, size_t reach)
{
    return (struct square){{x - size_min(x, reach), size_min(x + reach, image->width - 1)},
                           {y - size_min(y, reach), size_min(y + reach, image->height - 1)}};
}

static bool is_unsteady(const struct scene *scene, const struct blob *blob)
{
    const struct motion_job *job = scene->job;
    struct square near = square_around(scene->now, blob->peak_at[0], blob->peak_at[1], 1);

    for (size_t y = near.y[0]; y <= near.y[1]; y++) {
        for (size_t x = near.x[0]; x <= near.x[1]; x++) {
            size_t pixel = y * scene->now->width + x;
            double farthest = other_at(scene, 0, pixel);

            for (size_t i = 1; i < MOTION_MEDIAN_OF; i++) {
                if (job->others[i] != job->now &&
                    fabs(other_at(scene, i, pixel) - farthest) > UNSTEADY_SHARE * blob->peak)
                    return true;
            }
        }
    }
    return false;
}

/* How far a pixel lies outside the range of the farthest frame around it. */
static double novelty_at(const struct scene *scene, size_t x, size_t y)
{
    struct square near = square_around(scene->now, x, y, REACH);
    double value = luma_at(scene->now, y * scene->now->width + x);
    double low = INFINITY;
    double high = -INFINITY;

    for (size_t row = near.y[0]; row <= near.y[1]; row++) {
        for (size_t column = near.x[0]; column <= near.x[1]; column++) {
            double other = motion_pixel(scene->job->dtype, scene->job->others[0],
                                        row * scene->now->width + column);

            low = lesser(other, low);
            high = greater(other, high);
        }
    }
    return greater(greater(value - corrected(scene, 0, high), corrected(scene, 0, low) - value), 0);
}

static double depth_at(const struct scene *scene, size_t x, size_t y)
{
    size_t pixel = y * scene->now->width + x;

    return other_at(scene, 0, pixel) - luma_at(scene->now, pixel);
}

/* An encoder that refreshes a block of noise makes neighbouring pixels change in opposite ways. */
static bool is_mottled(const struct scene *scene, const struct blob *blob)
{
    struct square near = square_around(scene->now, blob->peak_at[0], blob->peak_at[1], 1);
    double sums[2] = {0}; /* of those that got brighter, and darker */

    if (blob->peak > MOST_MOTTLE_LEVEL * scene->level)
        return false;
    for (size_t y = near.y[0]; y <= near.y[1]; y++) {
        for (size_t x = near.x[0]; x <= near.x[1]; x++) {
            double depth = depth_at(scene, x, y);

            sums[depth > 0] += fabs(depth);
        }
    }
    return lesser(sums[0], sums[1]) > MOTTLE_SHARE * greater(sums[0], sums[1]);
}

static bool is_shaded(const struct scene *scene, const struct blob *blob, size_t x, size_t y)
{
    struct square near = square_around(scene->now, x, y, REACH);
    double depth = depth_at(scene, x, y);
    double most_step =
        SHADOW_STEP_OF_PEAK * blob->peak + SHADOW_STEP_OF_THRESHOLD * threshold_of(scene, blob);

    return depth > 0 && depth <= SHADOW_DEPTH * other_at(scene, 0, y * scene->now->width + x) &&
           fabs(depth_at(scene, near.x[0], y) - depth_at(scene, near.x[1], y)) < most_step &&
           fabs(depth_at(scene, x, near.y[0]) - depth_at(scene, x, near.y[1])) < most_step;
}

static void find_cell(const struct noise_map *map, const struct blob *blob, size_t cell[2])
{
    cell[0] = blob->peak_at[0] * map->columns / map->width;
    cell[1] = blob->peak_at[1] / map->cell_height;
}

static void count_crowds(struct scene *scene, const struct blobs *blobs)
{
    for (size_t i = 0; i < blobs_count(blobs); i++) {
        const struct blob *blob = &blobs_table(blobs)[i];
        double threshold = threshold_of(scene, blob);
        size_t cell[2];

        if (blob->peak > FAINT_RATIO * threshold || blob->pixels > FAINT_PIXELS)
            continue;
        find_cell(scene->map, blob, cell);
        scene->crowds[cell[1]][cell[0]].count++;
        scene->crowds[cell[1]][cell[0]].excess += (float)(blob->peak - threshold);
    }
}

/* The peaks of noise thin out exponentially above the threshold, so the faint blobs nearby tell
 * how high one of them may reach. */
static bool is_of_crowd(const struct scene *scene, const struct blob *blob)
{
    struct crowd crowd = {0};
    size_t cell[2];

    if (blob->pixels >= NOISE_PIXELS || blob->peak > CLEAR_RATIO * threshold_of(scene, blob))
        return false;
    find_cell(scene->map, blob, cell);
    for (size_t y = cell[1] - size_min(cell[1], CROWD_CELLS);
         y < size_min(cell[1] + CROWD_CELLS + 1, scene->map->rows); y++) {
        for (size_t x = cell[0] - size_min(cell[0], CROWD_CELLS);
             x < size_min(cell[0] + CROWD_CELLS + 1, scene->map->columns); x++) {
            crowd.count += scene->crowds[y][x].count;
            crowd.excess += scene->crowds[y][x].excess;
        }
    }
    return crowd.count > 2 && blob->peak - threshold_of(scene, blob) <
                                  CROWD_REACH * crowd.excess / crowd.count * logf(crowd.count);
}

/* Leaves `samples` at 0 if the blob needs none. */
static struct evidence first_evidence(const struct scene *scene, const struct blob *blob)
{
    const size_t *peak = blob->peak_at;
    struct evidence evidence = {.is_kept = blob->mass >= ((double)blob->pixels / 2 + LEAST_EXCESS) *
                                                             threshold_of(scene, blob)};

    evidence.is_kept = evidence.is_kept && !is_mottled(scene, blob) && !is_of_crowd(scene, blob);
    if (!evidence.is_kept || scene->job->mode != MOTION_CENTERED)
        return evidence;
    evidence.is_shadow = blob->high[0] - blob->low[0] >= LEAST_SHADOW &&
                         blob->high[1] - blob->low[1] >= LEAST_SHADOW &&
                         is_shaded(scene, blob, peak[0], peak[1]);
    if (is_unsteady(scene, blob)) {
        evidence.samples = 1;
        evidence.novelty = novelty_at(scene, peak[0], peak[1]);
    }
    return evidence;
}

static void sample_span(const struct scene *scene, const struct blob *blob, struct row_span span,
                        struct evidence *evidence)
{
    size_t middle = (span.begin + span.end) / 2;

    evidence->is_shadow = evidence->is_shadow && is_shaded(scene, blob, span.begin, span.row) &&
                          is_shaded(scene, blob, middle, span.row);
    evidence->skipped += span.end - span.begin;
    if (evidence->samples == 0 || evidence->skipped <= blob->pixels / SAMPLED_SPANS + 1)
        return;
    evidence->skipped = 0;
    evidence->samples++;
    evidence->novelty += novelty_at(scene, middle, span.row);
}

static void judge(const struct scene *scene, const struct blobs *blobs, struct evidence *evidence)
{
    const struct blob *found = blobs_table(blobs);

    for (size_t i = 0; i < blobs_count(blobs); i++)
        evidence[i] = first_evidence(scene, &found[i]);
    for (size_t i = 0; i < spans_count(&blobs->image); i++) {
        size_t label = blobs_label(blobs, i);

        sample_span(scene, &found[label], spans_table(&blobs->image)[i], &evidence[label]);
    }
    for (size_t i = 0; i < blobs_count(blobs); i++) {
        double least =
            greater(NOVEL_SHARE * threshold_of(scene, &found[i]), NOVEL_LEVEL * scene->level);

        evidence[i].is_kept &=
            !evidence[i].is_shadow && evidence[i].novelty >= least * evidence[i].samples;
    }
}

int blob_filter(const struct blobs *blobs, const struct motion_job *job, const struct luma *now,
                double level, const struct noise_map *map, struct buffer *scratch,
                struct runs *kept)
{
    if (buffer_prepare(scratch, blobs_count(blobs), sizeof(struct evidence)) < 0)
        return -1;

    struct evidence *evidence = (void *)scratch->data;
    struct scene scene = {job, now, level, map};
    count_crowds(&scene, blobs);
    judge(&scene, blobs, evidence);
    runs_clear(kept);
    for (size_t i = 0; i < spans_count(&blobs->image); i++) {
        const struct row_span span = spans_table(&blobs->image)[i];

        if (evidence[blobs_label(blobs, i)].is_kept &&
            runs_append_above(kept, job->dtype, span.row * now->width + span.begin,
                              spans_values(&blobs->image) + span.first, span.end - span.begin,
                              0) < 0)
            return -1;
    }
    return 0;
}
