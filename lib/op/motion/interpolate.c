/* Blobs of the two images are paired by distance and mass. The image before those tells a fast
 * object from its neighbours, and bends its path. */
#include "op/motion/interpolate.h"

#include <stdlib.h>
#include <string.h>

enum {
    CANDIDATES = 16 /* the nearest blobs that are tried for each */
};

/* An object moves at most this share of the image's longer side, and its mass changes by at most
 * this ratio. */
#define REACH_SHARE 0.3
#define MOST_MASS_RATIO 4.0

/* What a step costs for each pixel of its length, beside each pixel that it departs from a steady
 * path. */
#define LENGTH_COST 0.25

struct shift {
    bool is_kept;
    struct vector by;
};

/* A share of a span, in the row that it moves to. */
struct moved_span {
    size_t row;
    size_t span;
    float weight;
};

struct pairing_job {
    struct interpolator *work;
    const struct timed_image *images;
    const struct interpolation_options *options;
    double reach;
};

static const struct vector *centers_of(const struct interpolator *work, size_t which)
{
    return (const void *)work->centers[which].data;
}

static size_t find_near(const struct interpolator *work, size_t which, struct vector place,
                        struct neighbour *found, size_t most)
{
    return nearest_find(&work->trees[which], &place, INFINITY, found, most);
}

static int locate_blobs(struct interpolator *work, size_t which, const struct motion_image *image,
                        enum isa isa)
{
    struct blobs *blobs = &work->blobs[which];

    if (!image)
        return nearest_build(&work->trees[which], NULL, 0);
    if (blobs_find(blobs, &image->runs, image->record.shape.dims[1], image->record.dtype, isa) <
            0 ||
        buffer_prepare(&work->centers[which], blobs_count(blobs), sizeof(struct vector)) < 0)
        return -1;

    struct vector *centers = (void *)work->centers[which].data;
    memset(centers, 0, work->centers[which].size);
    for (size_t i = 0; i < spans_count(&blobs->image); i++) {
        const struct row_span span = spans_table(&blobs->image)[i];
        const float *value = spans_values(&blobs->image) + span.first;
        size_t label = blobs_label(blobs, i);
        double share = 1 / blobs_table(blobs)[label].mass;

        for (uint64_t x = span.begin; x < span.end; x++, value++)
            centers[label] = vector_step(
                centers[label], (struct vector){{(double)x, (double)span.row}}, *value * share);
    }
    return nearest_build(&work->trees[which], centers, blobs_count(blobs));
}

/* How far the nearest blob of the earlier image is from the steady path through two places. That is
 * 0 if there is none within the length of the step, which sets *is_found to false. */
static struct vector departure_of(const struct pairing_job *job, struct vector from,
                                  struct vector to, bool *is_found)
{
    const struct timed_image *images = job->images;
    double steps = (images[INTERPOLATE_EARLIER].time - images[INTERPOLATE_BEFORE].time) /
                   (images[INTERPOLATE_AFTER].time - images[INTERPOLATE_BEFORE].time);
    struct vector steady = vector_step(from, vector_minus(to, from), steps);
    struct neighbour nearest;

    *is_found = find_near(job->work, INTERPOLATE_EARLIER, steady, &nearest, 1) > 0 &&
                nearest.distance < vector_distance(from, steady);
    if (!*is_found)
        return (struct vector){0};
    return vector_minus(centers_of(job->work, INTERPOLATE_EARLIER)[nearest.index], steady);
}

static int allow_pairings(const struct pairing_job *job, size_t before)
{
    struct interpolator *work = job->work;
    struct vector from = centers_of(work, INTERPOLATE_BEFORE)[before];
    double mass = blobs_table(&work->blobs[INTERPOLATE_BEFORE])[before].mass;
    struct neighbour near[CANDIDATES];
    size_t count = find_near(work, INTERPOLATE_AFTER, from, near, CANDIDATES);

    for (const struct neighbour *after = near; after < near + count; after++) {
        double ratio = blobs_table(&work->blobs[INTERPOLATE_AFTER])[after->index].mass / mass;
        bool is_found;
        struct vector departure =
            departure_of(job, from, centers_of(work, INTERPOLATE_AFTER)[after->index], &is_found);
        double cost = 1 + LENGTH_COST * after->distance +
                      (is_found ? vector_length(departure) : after->distance);

        ratio = fmax(ratio, 1 / ratio);
        if (ratio <= MOST_MASS_RATIO && after->distance <= job->reach &&
            assignment_allow(&work->assignment,
                             (struct pairing){before, after->index, cost * ratio}) < 0)
            return -1;
    }
    return 0;
}

static double readout_delay(const struct pairing_job *job, struct vector place)
{
    const uint64_t *sides = job->images[INTERPOLATE_AFTER].image->record.shape.dims;
    const double *readout = job->options->readout;

    return readout[0] * ((place.at[0] + 0.5) / (double)sides[1] - 0.5) +
           readout[1] * ((place.at[1] + 0.5) / (double)sides[0] - 0.5);
}

/* On the parabola through the three places, or the line through two. */
static struct vector place_between(const struct pairing_job *job, struct vector from,
                                   struct vector to)
{
    double earlier = job->images[INTERPOLATE_EARLIER].time;
    double before = job->images[INTERPOLATE_BEFORE].time;
    double after = job->images[INTERPOLATE_AFTER].time;
    const double delays[] = {readout_delay(job, from), readout_delay(job, to)};
    double span = after - before;

    /* A shutter that the object outruns is no real camera's. */
    if (delays[0] - delays[1] < span / 2) {
        earlier += delays[0] + (delays[1] - delays[0]) * (earlier - before) / span;
        before += delays[0];
        after += delays[1];
    }

    struct vector straight = vector_step(from, vector_minus(to, from), before / (before - after));
    bool is_found;
    struct vector departure = departure_of(job, from, to, &is_found);

    if (!is_found)
        return straight;
    return vector_step(straight, departure,
                       before * after / ((earlier - before) * (earlier - after)));
}

/* The parts of a body join and split, which moves their centres but not the body. */
static bool is_reshaped(const struct blob *a, const struct blob *b, double distance)
{
    double change = 0;

    for (unsigned axis = 0; axis < 2; axis++)
        change +=
            fabs((double)(a->high[axis] - a->low[axis]) - (double)(b->high[axis] - b->low[axis]));
    return change > 2 * (distance + 1);
}

static bool overlaps_any(const struct blob *blob, const struct spans *other)
{
    for (size_t row = blob->low[1], at = 0; row < blob->high[1]; row++) {
        at = spans_seek(other, row, blob->low[0], at);
        if (at < spans_count(other) && spans_table(other)[at].row == row &&
            spans_table(other)[at].begin < blob->high[0])
            return true;
    }
    return false;
}

/* Gives each blob of the nearer image its shift. */
static int find_shifts(const struct pairing_job *job, size_t nearer)
{
    struct interpolator *work = job->work;
    const struct blobs *before = &work->blobs[INTERPOLATE_BEFORE];
    const struct blobs *after = &work->blobs[INTERPOLATE_AFTER];
    const struct blobs *moved = &work->blobs[nearer];

    if (assignment_reset(&work->assignment, blobs_count(before), blobs_count(after)) < 0 ||
        buffer_prepare(&work->shifts, blobs_count(moved), sizeof(struct shift)) < 0)
        return -1;
    for (size_t i = 0; i < blobs_count(before); i++) {
        if (allow_pairings(job, i) < 0)
            return -1;
    }
    assignment_solve(&work->assignment, 2 * job->reach);

    struct shift *shifts = (void *)work->shifts.data;
    for (size_t i = 0; i < blobs_count(moved); i++)
        shifts[i] = (struct shift){
            fabs(job->images[nearer].time) < job->options->near ||
            overlaps_any(&blobs_table(moved)[i], &(moved == before ? after : before)->image)};
    for (size_t i = 0; i < blobs_count(before); i++) {
        const struct pairing *pair = assignment_of(&work->assignment, i);

        if (!pair)
            continue;

        struct vector from = centers_of(work, INTERPOLATE_BEFORE)[i];
        struct vector to = centers_of(work, INTERPOLATE_AFTER)[pair->column];
        if (!is_reshaped(&blobs_table(before)[i], &blobs_table(after)[pair->column],
                         vector_distance(from, to)))
            shifts[moved == before ? i : pair->column] = (struct shift){
                true, vector_minus(place_between(job, from, to), moved == before ? from : to)};
    }
    return 0;
}

static int by_row(const void *left, const void *right)
{
    const struct moved_span *a = left;
    const struct moved_span *b = right;

    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (a->span > b->span) - (a->span < b->span);
}

static const struct shift *shift_of(const struct interpolator *work, const struct blobs *blobs,
                                    size_t span)
{
    return (const struct shift *)(const void *)work->shifts.data + blobs_label(blobs, span);
}

/* Shares each span between the two rows that it falls between. */
static int move_spans(struct interpolator *work, const struct blobs *blobs, size_t height)
{
    work->pieces.size = 0;
    for (size_t i = 0; i < spans_count(&blobs->image); i++) {
        const struct shift *shift = shift_of(work, blobs, i);
        double place = (double)spans_table(&blobs->image)[i].row + shift->by.at[1];

        for (unsigned below = 0; shift->is_kept && below < 2; below++) {
            double row = floor(place) + below;
            float weight = (float)(1 - fabs(row - place));

            if (weight > 0 && row >= 0 && row < (double)height &&
                buffer_append(&work->pieces, &(struct moved_span){(size_t)row, i, weight},
                              sizeof(struct moved_span)) < 0)
                return -1;
        }
    }
    if (work->pieces.size > 0)
        qsort(work->pieces.data, work->pieces.size / sizeof(struct moved_span),
              sizeof(struct moved_span), by_row);
    return 0;
}

/* Adds it to a row of the image, in the same way along the row. */
static void draw_span(const struct interpolator *work, const struct blobs *blobs,
                      const struct moved_span *piece, float *row)
{
    const struct row_span span = spans_table(&blobs->image)[piece->span];
    const float *value = spans_values(&blobs->image) + span.first;
    double place = (double)span.begin + shift_of(work, blobs, piece->span)->by.at[0];
    float right_share = (float)(place - floor(place));

    /* A column left of the image wraps round, and so lies beyond it. */
    for (uint64_t i = 0, x = (uint64_t)(int64_t)floor(place); i < span.end - span.begin; i++, x++) {
        if (x < blobs->image.row_length)
            row[x] += value[i] * piece->weight * (1 - right_share);
        if (x + 1 < blobs->image.row_length)
            row[x + 1] += value[i] * piece->weight * right_share;
    }
}

static int draw_image(struct interpolator *work, const struct blobs *blobs,
                      struct motion_image *result)
{
    const struct moved_span *pieces = (const void *)work->pieces.data;
    size_t count = work->pieces.size / sizeof *pieces;
    size_t width = blobs->image.row_length;
    double noise = 0;

    tags_reals(&result->record.tags, "noise", &noise, 1);
    runs_clear(&result->runs);
    if (buffer_prepare(&work->row, width, sizeof(float)) < 0)
        return -1;

    float *row = (void *)work->row.data;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        memset(row, 0, work->row.size);
        for (; end < count && pieces[end].row == pieces[begin].row; end++)
            draw_span(work, blobs, &pieces[end], row);
        if (runs_append_above(&result->runs, result->record.dtype, pieces[begin].row * width, row,
                              width, (float)noise) < 0)
            return -1;
    }
    return 0;
}

int interpolate_motion(struct interpolator *work,
                       const struct timed_image images[INTERPOLATE_IMAGES],
                       const struct interpolation_options *options, struct motion_image *result)
{
    size_t nearer = -images[INTERPOLATE_BEFORE].time <= images[INTERPOLATE_AFTER].time
                        ? INTERPOLATE_BEFORE
                        : INTERPOLATE_AFTER;
    const struct motion_image *source = images[nearer].image;
    const uint64_t *sides = source->record.shape.dims;
    const struct pairing_job job = {work, images, options,
                                    REACH_SHARE * (double)size_max(sides[0], sides[1])};

    for (size_t i = 0; i < INTERPOLATE_IMAGES; i++) {
        if (locate_blobs(work, i, images[i].image, options->isa) < 0)
            return -1;
    }
    result->stamp = source->stamp;
    if (record_copy(&result->record, &source->record) < 0 || find_shifts(&job, nearer) < 0 ||
        move_spans(work, &work->blobs[nearer], sides[0]) < 0)
        return -1;
    return draw_image(work, &work->blobs[nearer], result);
}

void interpolator_free(struct interpolator *work)
{
    for (size_t i = 0; i < INTERPOLATE_IMAGES; i++) {
        blobs_free(&work->blobs[i]);
        buffer_free(&work->centers[i]);
        nearest_free(&work->trees[i]);
    }
    assignment_free(&work->assignment);
    buffer_free(&work->shifts);
    buffer_free(&work->pieces);
    buffer_free(&work->row);
}
