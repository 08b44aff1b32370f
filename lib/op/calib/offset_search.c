#include "op/calib/offset_search.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/size.h"
#include "op/calib/two_view.h"

/* The distances, in units, between which a point's score falls from the most to none. The second is
 * wide, because the lenses may be unknown and the clocks may drift. */
#define FINEST_DISTANCE 1.0
#define CHANCE_DISTANCE 25.0

#define PLANAR_DISTANCE 0.05 /* of the spread */

enum {
    FEWEST_POINTS = 16, /* of a probe that have anything to match */
    SAMPLE_POINTS = 10, /* at least, for a trial */
    MOST_PAIRINGS = 4,  /* of segments in a trial, unless it needs more for those points */
    MOST_TRIALS = 48,
    REFITS = 2,
    TASK_OFFSETS = 128,
    PEAK_RADIUS = 8 /* in steps: a lower score this near to a candidate is part of its peak */
};

struct hypothesis {
    double score;
    double fundamental[9];
};

struct search {
    struct probe probe;
    struct probe_timeline timeline;
    double scales[2];
    unsigned effort;
    double given[9];      /* the fundamental matrix of the poses */
    int64_t first_offset; /* in steps */
    size_t offsets;
    struct hypothesis *best; /* for each offset */
};

/* A point of the probe, and what the other camera saw at that time. */
struct row {
    const struct probe_point *point;
    const struct probe_point *others;
    size_t count;
};

/* The probe at one offset. */
struct overlap {
    const struct search *search;
    struct row rows[PROBE_POINTS];
    size_t count;
    size_t pairs;
};

static void overlap_init(struct overlap *overlap, const struct search *search, size_t offset)
{
    const struct probe_timeline *timeline = &search->timeline;
    int64_t shift = search->first_offset + (int64_t)offset - timeline->first_tick;

    overlap->search = search;
    overlap->count = overlap->pairs = 0;
    for (size_t i = 0; i < search->probe.count; i++) {
        const struct probe_point *point = &search->probe.points[i];
        size_t tick = (size_t)(point->tick + shift);

        if (tick < timeline->ticks && timeline->starts[tick + 1] > timeline->starts[tick]) {
            size_t count = timeline->starts[tick + 1] - timeline->starts[tick];

            overlap->rows[overlap->count++] =
                (struct row){point, timeline->points + timeline->starts[tick], count};
            overlap->pairs += count;
        }
    }
}

static struct point_pair pair_of(const struct row *row, size_t other)
{
    return (struct point_pair){{row->others[other].at[0], row->others[other].at[1]},
                               {row->point->at[0], row->point->at[1]}};
}

/* The squared distance of the best of a row's pairs, and which that is. */
static double nearest(const struct overlap *overlap, const struct row *row,
                      const double fundamental[9], size_t *other)
{
    double least = INFINITY;

    *other = 0;
    for (size_t i = 0; i < row->count; i++) {
        struct point_pair pair = pair_of(row, i);
        double distance = epipolar_distance2(fundamental, &pair, overlap->search->scales);

        *other = distance < least ? i : *other;
        least = distance < least ? distance : least;
    }
    return least;
}

/* The sum of the logarithms of how unlikely each distance is by chance. The product cannot
 * overflow: a factor is at most 25^2, and there are at most 96. */
static void consider(const struct overlap *overlap, const double fundamental[9],
                     struct hypothesis *best)
{
    double product = 1;

    for (const struct row *row = overlap->rows; row < overlap->rows + overlap->count; row++) {
        size_t other;
        double distance =
            nearest(overlap, row, fundamental, &other) + FINEST_DISTANCE * FINEST_DISTANCE;
        double odds = CHANCE_DISTANCE * CHANCE_DISTANCE / (distance * (double)row->count);

        product *= odds > 1 ? odds : 1;
    }
    if (log(product) > best->score) {
        best->score = log(product);
        memcpy(best->fundamental, fundamental, sizeof best->fundamental);
    }
}

static void consider_fit(const struct overlap *overlap, struct matrix_fit *fit,
                         struct hypothesis *best)
{
    double fundamental[9];

    if (matrix_fit_solve(fit, fundamental))
        consider(overlap, fundamental, best);
}

/* Pairs each point with that of its label, or else with the one that travels the farthest. */
static void try_obvious(const struct overlap *overlap, struct hypothesis *best)
{
    struct matrix_fit fit = {0};

    for (const struct row *row = overlap->rows; row < overlap->rows + overlap->count; row++) {
        const char *label = row->point->segment->label;
        size_t other = label ? row->count - 1 : 0;

        while (other > 0 && !(row->others[other].segment->label &&
                              strcmp(row->others[other].segment->label, label) == 0))
            other--;

        struct point_pair pair = pair_of(row, other);
        fundamental_add(&fit, &pair, 1);
    }
    consider_fit(overlap, &fit, best);
}

/* Adds the points that two segments share. Returns their number. */
static size_t add_pairing(const struct overlap *overlap, const struct segment *own,
                          const struct segment *other, bool *used, struct matrix_fit *fit)
{
    size_t count = 0;

    for (size_t index = 0; index < overlap->count; index++) {
        const struct row *row = &overlap->rows[index];

        for (size_t i = 0; row->point->segment == own && !used[index] && i < row->count; i++) {
            if (row->others[i].segment == other) {
                struct point_pair pair = pair_of(row, i);

                fundamental_add(fit, &pair, 1);
                used[index] = true;
                count++;
            }
        }
    }
    return count;
}

static void try_random(const struct overlap *overlap, uint64_t *random, struct hypothesis *best)
{
    struct matrix_fit fit = {0};
    bool used[PROBE_POINTS] = {false};
    size_t pairings = 1 + *random % MOST_PAIRINGS;
    size_t count = 0;

    for (size_t i = 0; i < PROBE_POINTS && (i < pairings || count < SAMPLE_POINTS); i++) {
        *random = hash_number(*random, i);

        const struct row *row = &overlap->rows[(*random >> 8 & 0xffff) % overlap->count];
        const struct probe_point *other = &row->others[(*random >> 32) % row->count];
        count += add_pairing(overlap, row->point->segment, other->segment, used, &fit);
    }
    consider_fit(overlap, &fit, best);
}

static void refit(const struct overlap *overlap, struct hypothesis *best)
{
    struct matrix_fit fit = {0};

    for (const struct row *row = overlap->rows; row < overlap->rows + overlap->count; row++) {
        size_t other;
        double distance = nearest(overlap, row, best->fundamental, &other);
        struct point_pair pair = pair_of(row, other);

        if (distance < 4 * CHANCE_DISTANCE * CHANCE_DISTANCE)
            fundamental_add(&fit, &pair, 1 / (distance + CHANCE_DISTANCE));
    }
    consider_fit(overlap, &fit, best);
}

/* The matrix of one offset is nearly that of the next, so a lucky trial serves its whole peak. */
static int search_offsets(void *context, size_t task, unsigned worker)
{
    struct search *search = context;
    size_t first = task * TASK_OFFSETS;
    struct overlap overlap;

    (void)worker;
    for (size_t offset = first; offset < size_min(first + TASK_OFFSETS, search->offsets);
         offset++) {
        struct hypothesis *best = &search->best[offset];
        uint64_t random = hash_number(search->effort, offset);

        overlap_init(&overlap, search, offset);
        if (overlap.count < FEWEST_POINTS)
            continue;
        if (search->effort == 0) {
            consider(&overlap, search->given, best);
            continue;
        }

        double choices = (double)overlap.pairs / (double)overlap.count;
        unsigned trials = search->effort * (unsigned)fmin(2 * pow(choices, 3), MOST_TRIALS);
        if (offset > first && best[-1].score > 0)
            consider(&overlap, best[-1].fundamental, best);
        try_obvious(&overlap, best);
        for (unsigned trial = 0; trial < trials; trial++)
            try_random(&overlap, &random, best);
        for (unsigned round = 0; round < REFITS && best->score > 0; round++)
            refit(&overlap, best);
    }
    return 0;
}

/* Undoes the conditioning of the first image for a stride of 1, and of the second for 3. */
static void uncondition(double matrix[9], const struct conditioning *conditioning, size_t stride)
{
    for (size_t line = 0; line < 3; line++) {
        double *at = matrix + line * (3 / stride);

        for (size_t axis = 0; axis < 2; axis++) {
            at[axis * stride] /= conditioning->spread;
            at[2 * stride] -= at[axis * stride] * conditioning->center[axis];
        }
    }
}

/* The direction in the world of the conditioned point that has a 1 in that coordinate alone. */
static struct vector conditioned_axis(const struct camera *camera,
                                      const struct conditioning *conditioning, unsigned axis)
{
    struct vector direction = camera_axis(camera, axis);

    if (axis < 2)
        return vector_scaled(direction, conditioning->spread);
    for (unsigned other = 0; other < 2; other++)
        direction = vector_step(direction, camera_axis(camera, other), conditioning->center[other]);
    return direction;
}

static void set_given(struct search *search, const struct camera *first,
                      const struct camera *second)
{
    struct vector baseline =
        vector_unit(vector_minus(camera_position(second), camera_position(first)));

    for (unsigned cell = 0; cell < 9; cell++) {
        struct vector a = conditioned_axis(first, &search->timeline.conditioning, cell % 3);
        struct vector b = conditioned_axis(second, &search->probe.conditioning, cell / 3);

        search->given[cell] = vector_dot(b, vector_cross(baseline, a));
    }
}

static bool are_planar(const struct point_pair *pairs, size_t count, size_t of)
{
    struct matrix_fit fit = {0};
    double homography[9];
    size_t near = 0;

    for (size_t i = 0; i < count; i++)
        homography_add(&fit, &pairs[i]);
    if (!matrix_fit_solve(&fit, homography))
        return false;
    for (size_t i = 0; i < count; i++)
        near += homography_distance(homography, &pairs[i]) < PLANAR_DISTANCE;
    return 10 * near >= 9 * count && 2 * near >= of;
}

static void describe(const struct search *search, size_t offset, struct offset_candidate *candidate)
{
    const double *fundamental = search->best[offset].fundamental;
    struct point_pair pairs[PROBE_POINTS];
    struct overlap overlap;

    overlap_init(&overlap, search, offset);
    candidate->offset = (double)(search->first_offset + (int64_t)offset) * search->probe.step;
    candidate->count = 0;
    for (const struct row *row = overlap.rows; row < overlap.rows + overlap.count; row++) {
        size_t other;

        if (nearest(&overlap, row, fundamental, &other) < CHANCE_DISTANCE * CHANCE_DISTANCE) {
            pairs[candidate->count] = pair_of(row, other);
            candidate->inliers[candidate->count++] =
                (struct correspondence){{row->others[other].segment, row->point->segment},
                                        (double)row->others[other].tick * search->probe.step};
        }
    }
    candidate->is_planar = are_planar(pairs, candidate->count, search->probe.count);
    memcpy(candidate->fundamental, fundamental, sizeof candidate->fundamental);
    uncondition(candidate->fundamental, &search->timeline.conditioning, 1);
    uncondition(candidate->fundamental, &search->probe.conditioning, 3);
}

static void pick_peaks(struct search *search, struct offset_candidates *found)
{
    struct hypothesis *best = search->best;

    while (found->count < MOST_CANDIDATES) {
        size_t peak = 0;

        for (size_t offset = 1; offset < search->offsets; offset++)
            peak = best[offset].score > best[peak].score ? offset : peak;
        if (best[peak].score == 0)
            return;
        describe(search, peak, &found->items[found->count++]);

        /* The slopes of a wide peak are no candidates either. */
        size_t low = peak - size_min(peak, PEAK_RADIUS);
        size_t high = size_min(peak + PEAK_RADIUS, search->offsets - 1);
        while (low > 0 && best[low - 1].score < best[low].score)
            low--;
        while (high + 1 < search->offsets && best[high + 1].score < best[high].score)
            high++;
        memset(best + low, 0, (high - low + 1) * sizeof *best);
    }
}

int offset_search(const struct model_camera cameras[2], struct time_span span, unsigned effort,
                  struct pool *pool, struct offset_candidates *found)
{
    struct search search = {.effort = effort};
    int status = -1;

    found->count = 0;
    probe_init(&search.probe, &cameras[1], span);
    if (search.probe.count < FEWEST_POINTS)
        return 0;
    if (probe_timeline_init(&search.timeline, &cameras[0], search.probe.step) == 0) {
        int64_t last_tick = llround(span.to / search.probe.step);

        if (effort == 0)
            set_given(&search, &cameras[0].camera, &cameras[1].camera);
        search.scales[0] = search.timeline.conditioning.scale;
        search.scales[1] = search.probe.conditioning.scale;
        search.first_offset = search.timeline.first_tick - last_tick;
        search.offsets =
            search.timeline.ticks + (size_t)(last_tick - llround(span.from / search.probe.step));
        search.best = allocate(search.offsets, sizeof *search.best);
    }
    if (search.best)
        status = pool_run(pool, size_div_up(search.offsets, TASK_OFFSETS), search_offsets, &search);
    if (status == 0)
        pick_peaks(&search, found);
    probe_timeline_free(&search.timeline);
    free(search.best);
    return status;
}
