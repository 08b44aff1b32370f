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

/* A crowd may also be of real particles, so it hides no peak above this many thresholds. Few
 * blotches of compression are both larger than a faint blob and above this level. */
#define CLEAR_RATIO 2.5
#define SPARED_LEVEL 12.0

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

/* Where an object has left, the image has less than this share of the outline that it had. */
#define VACATED_SHARE 0.4

/* What the samples of a blob show. */
struct evidence {
    size_t skipped; /* pixels since the last sample */
    double samples; /* stays 0 at a steady place */
    double novelty; /* summed */
    double outline;
    double old_outline; /* in the farthest frame */
    bool is_shadow;
    bool is_kept;
};

/* The faint blobs of a cell. */
struct crowd {
    float count;
    float excess; /* of their peaks over the threshold, summed */
};

struct crowds {
    struct crowd cells[NOISE_MOST_CELLS][NOISE_MOST_CELLS];
};

static double threshold_of(const struct blob_source *source, const struct blob *blob)
{
    const struct motion_thresholds *map = &source->job->thresholds;

    return motion_pixel(source->job->dtype, map->rows,
                        blob->peak_at[1] / map->repeat * map->width + blob->peak_at[0]);
}

static double corrected(const struct blob_source *source, size_t other, double value)
{
    const struct motion_exposure exposure = source->job->exposures[other];

    return exposure.gain != 0 ? value * exposure.gain + exposure.offset : value;
}

static double other_at(const struct blob_source *source, size_t other, size_t pixel)
{
    return corrected(source, other,
                     motion_pixel(source->job->dtype, source->job->others[other], pixel));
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

static bool is_unsteady(const struct blob_source *source, const struct blob *blob)
{
    const struct motion_job *job = source->job;
    struct square near = square_around(source->now, blob->peak_at[0], blob->peak_at[1], 1);

    for (size_t y = near.y[0]; y <= near.y[1]; y++) {
        for (size_t x = near.x[0]; x <= near.x[1]; x++) {
            size_t pixel = y * source->now->width + x;
            double farthest = other_at(source, 0, pixel);

            for (size_t i = 1; i < MOTION_MEDIAN_OF; i++) {
                if (job->others[i] != job->now &&
                    fabs(other_at(source, i, pixel) - farthest) > UNSTEADY_SHARE * blob->peak)
                    return true;
            }
        }
    }
    return false;
}

/* How far a pixel lies outside the range of the farthest frame around it. */
static double novelty_at(const struct blob_source *source, size_t x, size_t y)
{
    struct square near = square_around(source->now, x, y, REACH);
    double value = luma_at(source->now, y * source->now->width + x);
    double low = INFINITY;
    double high = -INFINITY;

    for (size_t row = near.y[0]; row <= near.y[1]; row++) {
        for (size_t column = near.x[0]; column <= near.x[1]; column++) {
            double other = motion_pixel(source->job->dtype, source->job->others[0],
                                        row * source->now->width + column);

            low = lesser(other, low);
            high = greater(other, high);
        }
    }
    return greater(greater(value - corrected(source, 0, high), corrected(source, 0, low) - value),
                   0);
}

static double depth_at(const struct blob_source *source, size_t x, size_t y)
{
    size_t pixel = y * source->now->width + x;

    return other_at(source, 0, pixel) - luma_at(source->now, pixel);
}

/* An encoder that refreshes a block of noise makes neighbouring pixels change in opposite ways. */
static bool is_mottled(const struct blob_source *source, const struct blob *blob)
{
    struct square near = square_around(source->now, blob->peak_at[0], blob->peak_at[1], 1);
    double sums[2] = {0}; /* of those that got brighter, and darker */

    if (blob->peak > MOST_MOTTLE_LEVEL * source->level)
        return false;
    for (size_t y = near.y[0]; y <= near.y[1]; y++) {
        for (size_t x = near.x[0]; x <= near.x[1]; x++) {
            double depth = depth_at(source, x, y);

            sums[depth > 0] += fabs(depth);
        }
    }
    return lesser(sums[0], sums[1]) > MOTTLE_SHARE * greater(sums[0], sums[1]);
}

static bool is_shaded(const struct blob_source *source, const struct blob *blob, size_t x, size_t y)
{
    struct square near = square_around(source->now, x, y, REACH);
    double depth = depth_at(source, x, y);
    double most_step =
        SHADOW_STEP_OF_PEAK * blob->peak + SHADOW_STEP_OF_THRESHOLD * threshold_of(source, blob);

    return depth > 0 && depth <= SHADOW_DEPTH * other_at(source, 0, y * source->now->width + x) &&
           fabs(depth_at(source, near.x[0], y) - depth_at(source, near.x[1], y)) < most_step &&
           fabs(depth_at(source, x, near.y[0]) - depth_at(source, x, near.y[1])) < most_step;
}

static void find_cell(const struct noise_map *map, const struct blob *blob, size_t cell[2])
{
    cell[0] = blob->peak_at[0] * map->columns / map->width;
    cell[1] = blob->peak_at[1] / map->cell_height;
}

static void count_crowds(const struct blob_source *source, const struct blobs *blobs,
                         struct crowds *crowds)
{
    for (size_t i = 0; i < blobs_count(blobs); i++) {
        const struct blob *blob = &blobs_table(blobs)[i];
        double threshold = threshold_of(source, blob);
        size_t cell[2];

        if (blob->peak > FAINT_RATIO * threshold || blob->pixels > FAINT_PIXELS)
            continue;
        find_cell(source->map, blob, cell);
        crowds->cells[cell[1]][cell[0]].count++;
        crowds->cells[cell[1]][cell[0]].excess += (float)(blob->peak - threshold);
    }
}

/* The peaks of compression noise thin out exponentially above the threshold, so the faint blobs
 * nearby tell how high one of them may reach. Sensor noise has no such tail. */
static bool is_of_crowd(const struct blob_source *source, const struct crowds *crowds,
                        const struct blob *blob)
{
    /* After MOTION_CENTERED the test for unsteady places follows, which spares dim objects. */
    bool is_spared = source->job->mode == MOTION_CENTERED && blob->pixels > FAINT_PIXELS &&
                     blob->peak > SPARED_LEVEL * source->level;
    struct crowd crowd = {0};
    size_t cell[2];

    find_cell(source->map, blob, cell);
    if (is_spared || source->map->is_grainy[cell[1]][cell[0]] || blob->pixels >= NOISE_PIXELS ||
        blob->peak > CLEAR_RATIO * threshold_of(source, blob))
        return false;
    for (size_t y = cell[1] - size_min(cell[1], CROWD_CELLS);
         y < size_min(cell[1] + CROWD_CELLS + 1, source->map->rows); y++) {
        for (size_t x = cell[0] - size_min(cell[0], CROWD_CELLS);
             x < size_min(cell[0] + CROWD_CELLS + 1, source->map->columns); x++) {
            crowd.count += crowds->cells[y][x].count;
            crowd.excess += crowds->cells[y][x].excess;
        }
    }
    return crowd.count > 2 && blob->peak - threshold_of(source, blob) <
                                  CROWD_REACH * crowd.excess / crowd.count * logf(crowd.count);
}

static bool is_speck(const struct blob_source *source, const struct blob *blob)
{
    return blob->mass < ((double)blob->pixels / 2 + LEAST_EXCESS) * threshold_of(source, blob);
}

static void sample_peak(const struct blob_source *source, const struct blob *blob,
                        struct evidence *evidence)
{
    const size_t *peak = blob->peak_at;

    evidence->is_shadow = blob->high[0] - blob->low[0] >= LEAST_SHADOW &&
                          blob->high[1] - blob->low[1] >= LEAST_SHADOW &&
                          is_shaded(source, blob, peak[0], peak[1]);
    if (!source->is_brief && is_unsteady(source, blob)) {
        evidence->samples = 1;
        evidence->novelty = novelty_at(source, peak[0], peak[1]);
    }
}

/* Adds the steps from the middle of a span to either side of it. */
static void add_outline(const struct blob_source *source, struct row_span span,
                        struct evidence *evidence)
{
    const size_t row = span.row * source->now->width;
    const size_t middle = row + (span.begin + span.end) / 2;
    const size_t sides[] = {row + span.begin - size_min(span.begin, REACH),
                            row + size_min(span.end - 1 + REACH, source->now->width - 1)};

    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        evidence->outline += fabsf(luma_at(source->now, middle) - luma_at(source->now, sides[i]));
        evidence->old_outline += fabs(other_at(source, 0, middle) - other_at(source, 0, sides[i]));
    }
}

static void sample_span(const struct blob_source *source, const struct blob *blob,
                        struct row_span span, struct evidence *evidence)
{
    size_t middle = (span.begin + span.end) / 2;

    add_outline(source, span, evidence);
    evidence->is_shadow = evidence->is_shadow && is_shaded(source, blob, span.begin, span.row) &&
                          is_shaded(source, blob, middle, span.row);
    evidence->skipped += span.end - span.begin;
    if (evidence->samples == 0 || evidence->skipped <= blob->pixels / SAMPLED_SPANS + 1)
        return;
    evidence->skipped = 0;
    evidence->samples++;
    evidence->novelty += novelty_at(source, middle, span.row);
}

static void drop_noise(const struct blob_source *source, const struct blobs *blobs,
                       struct evidence *evidence)
{
    struct crowds crowds = {0};

    count_crowds(source, blobs, &crowds);
    for (size_t i = 0; i < blobs_count(blobs); i++) {
        const struct blob *blob = &blobs_table(blobs)[i];

        evidence[i] =
            (struct evidence){.is_kept = !is_speck(source, blob) && !is_mottled(source, blob) &&
                                         !is_of_crowd(source, &crowds, blob)};
    }
}

/* These tests need others[0] to show the background. */
static void drop_background(const struct blob_source *source, const struct blobs *blobs,
                            struct evidence *evidence)
{
    const struct blob *found = blobs_table(blobs);

    for (size_t i = 0; i < blobs_count(blobs); i++) {
        if (evidence[i].is_kept)
            sample_peak(source, &found[i], &evidence[i]);
    }
    for (size_t i = 0; i < spans_count(&blobs->image); i++) {
        size_t label = blobs_label(blobs, i);

        if (evidence[label].is_kept)
            sample_span(source, &found[label], spans_table(&blobs->image)[i], &evidence[label]);
    }
    for (size_t i = 0; i < blobs_count(blobs); i++) {
        struct evidence *each = &evidence[i];
        double least =
            greater(NOVEL_SHARE * threshold_of(source, &found[i]), NOVEL_LEVEL * source->level);
        bool is_vacated = each->outline < VACATED_SHARE * each->old_outline;

        each->is_kept &=
            !each->is_shadow && !is_vacated && !(each->novelty < least * each->samples);
    }
}

int blob_filter(const struct blobs *blobs, const struct blob_source *source, struct buffer *scratch,
                struct runs *kept)
{
    if (buffer_prepare(scratch, blobs_count(blobs), sizeof(struct evidence)) < 0)
        return -1;

    struct evidence *evidence = (void *)scratch->data;
    drop_noise(source, blobs, evidence);
    if (source->job->mode == MOTION_CENTERED)
        drop_background(source, blobs, evidence);
    runs_clear(kept);
    for (size_t i = 0; i < spans_count(&blobs->image); i++) {
        const struct row_span span = spans_table(&blobs->image)[i];

        if (evidence[blobs_label(blobs, i)].is_kept &&
            runs_append_above(kept, source->job->dtype, span.row * source->now->width + span.begin,
                              spans_values(&blobs->image) + span.first, span.end - span.begin,
                              0) < 0)
            return -1;
    }
    return 0;
}
