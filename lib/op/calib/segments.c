#include "op/calib/segments.h"

#include <stdlib.h>

#include "base/linear_algebra.h"
#include "base/size.h"

#define LONGEST_STEP 3.5 /* frames; a longer one ends a segment */
#define LEAST_UNIT 0.5   /* detections are no finer in small images */

/* A parabola's weights fall to 0 so many frames away. The narrow one is for sharp turns: noise
 * scatters about it by 0.65 of what it does about the wide one, and a turn by 0.25. */
#define WIDE_RADIUS 3.5
#define NARROW_RADIUS 2.2
#define TURN_SCATTER 0.4

enum {
    FEWEST_POINTS = 5,
    NEIGHBOURS = 3 /* on each side, that may confirm a point */
};

static double distance(const double a[2], const double b[2])
{
    return hypot(a[0] - b[0], a[1] - b[1]);
}

/* Whether a point continues the motion of two others, allowing for a bend. */
static bool continues(const struct image_point *point, const struct image_point *a,
                      const struct image_point *b, double unit)
{
    double share = (point->time - a->time) / (b->time - a->time);
    double expected[2];

    for (unsigned axis = 0; axis < 2; axis++)
        expected[axis] = a->pixel[axis] + share * (b->pixel[axis] - a->pixel[axis]);

    double nearer = fmin(distance(expected, a->pixel), distance(expected, b->pixel));
    return distance(expected, point->pixel) <= 5 * unit + 0.1 * point->size + 0.3 * nearer;
}

static bool is_confirmed(const struct image_track *track, size_t index, double unit)
{
    const struct image_point *points = track->points;
    size_t end = size_min(index + NEIGHBOURS + 1, track->count);

    for (size_t a = index - size_min(index, NEIGHBOURS); a < end; a++) {
        for (size_t b = a + 1; b < end; b++) {
            if (a != index && b != index && continues(&points[index], &points[a], &points[b], unit))
                return true;
        }
    }
    return false;
}

size_t segment_find(const struct segment *segment, double time)
{
    size_t low = 0;
    size_t high = segment->count - 1;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (segment->points[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool fit_parabola(const struct segment *segment, double time, double radius,
                         struct segment_sample *sample)
{
    double powers[5] = {0};
    double sums[2][3] = {{0}};
    double squares = 0;
    const struct image_point *first = &segment->points[segment_find(segment, time - radius)];
    size_t count = 0;

    for (; first + count < segment->points + segment->count; count++) {
        double at = (first[count].time - time) / radius;
        double weight = (1 - at * at) * (1 - at * at);
        double shift[2] = {first[count].pixel[0] - first->pixel[0],
                           first[count].pixel[1] - first->pixel[1]};

        if (at >= 1)
            break;
        squares += weight * (shift[0] * shift[0] + shift[1] * shift[1]);
        for (unsigned power = 0; power < 5; power++) {
            powers[power] += weight;
            for (unsigned axis = 0; axis < 2 && power < 3; axis++)
                sums[axis][power] += weight * shift[axis];
            weight *= at;
        }
    }

    double normal[9] = {powers[0], 0, 0, powers[1], powers[2], 0, powers[2], powers[3], powers[4]};
    if (count < 4 || !cholesky_factor(normal, 3))
        return false;
    for (unsigned axis = 0; axis < 2; axis++) {
        const double *sum = sums[axis];
        double terms[3] = {sum[0], sum[1], sum[2]};

        cholesky_solve(normal, 3, terms);
        sample->pixel[axis] = first->pixel[axis] + terms[0];
        sample->velocity[axis] = terms[1] / radius;
        squares -= terms[0] * sum[0] + terms[1] * sum[1] + terms[2] * sum[2];
    }
    sample->scatter = sqrt(fmax(squares, 0) / powers[0]);
    sample->size = first[count / 2].size;
    return true;
}

bool segment_sample(const struct segments *segments, const struct segment *segment, double time,
                    struct segment_sample *sample)
{
    struct segment_sample narrow;

    if (!(time >= segment_start(segment) && time <= segment_end(segment)) ||
        !fit_parabola(segment, time, WIDE_RADIUS * segments->period, sample))
        return false;
    if (sample->scatter > segments->unit &&
        fit_parabola(segment, time, NARROW_RADIUS * segments->period, &narrow) &&
        narrow.scatter < TURN_SCATTER * sample->scatter)
        *sample = narrow;
    return true;
}

static double measure_travel(const struct segments *segments, const struct segment *segment)
{
    double travel = 0;

    for (size_t i = 1; i + 1 < segment->count; i++) {
        struct segment_sample sample;

        if (segment_sample(segments, segment, segment->points[i].time, &sample))
            travel += segment_travel(segments, &sample);
    }
    return travel;
}

/* Keeps the segment if it is long enough. Returns where the points of the next one go. */
static struct image_point *close_segment(struct segments *segments, struct image_point *points,
                                         size_t count, const char *label)
{
    struct segment segment = {points, count, label};

    if (count < FEWEST_POINTS)
        return points;
    segment.travel = measure_travel(segments, &segment);
    segments->items[segments->count++] = segment;
    segments->travel += segment.travel;
    segments->first = fmin(segments->first, segment_start(&segment));
    segments->last = fmax(segments->last, segment_end(&segment));
    return points + count;
}

static struct image_point *cut_track(struct segments *segments, const struct image_track *track,
                                     struct image_point *points)
{
    size_t count = 0;

    for (size_t i = 0; i < track->count; i++) {
        if (!is_confirmed(track, i, segments->unit))
            continue;
        if (count > 0 &&
            track->points[i].time - points[count - 1].time > LONGEST_STEP * segments->period) {
            points = close_segment(segments, points, count, track->label);
            count = 0;
        }
        points[count++] = track->points[i];
    }
    return close_segment(segments, points, count, track->label);
}

static int by_start(const void *first, const void *second)
{
    const struct segment *a = first;
    const struct segment *b = second;

    if (segment_start(a) != segment_start(b))
        return segment_start(a) < segment_start(b) ? -1 : 1;
    return (a->points > b->points) - (a->points < b->points);
}

int segments_init(struct segments *segments, const struct camera_tracks *tracks, size_t width,
                  size_t height)
{
    *segments = (struct segments){
        .period = tracks->period,
        .first = INFINITY,
        .last = -INFINITY,
        .unit = fmax(LEAST_UNIT, hypot((double)width, (double)height) / hypot(1920, 1080)),
    };
    for (size_t i = 0; i < tracks->count; i++)
        segments->points_seen += tracks->tracks[i].count;
    segments->points = allocate(segments->points_seen + 1, sizeof *segments->points);
    segments->items = allocate(segments->points_seen / FEWEST_POINTS + 1, sizeof *segments->items);
    if (!segments->points || !segments->items)
        return -1;

    struct image_point *points = segments->points;
    for (size_t i = 0; i < tracks->count; i++)
        points = cut_track(segments, &tracks->tracks[i], points);
    qsort(segments->items, segments->count, sizeof *segments->items, by_start);
    return 0;
}

void segments_free(struct segments *segments)
{
    free(segments->items);
    free(segments->points);
}

static void activate(struct segment_sweep *sweep, const struct segment *segment)
{
    size_t place = sweep->count;

    if (place < MOST_ACTIVE_SEGMENTS)
        sweep->count++;
    else if (sweep->active[--place]->travel >= segment->travel)
        return;
    for (; place > 0 && sweep->active[place - 1]->travel < segment->travel; place--)
        sweep->active[place] = sweep->active[place - 1];
    sweep->active[place] = segment;
}

void segment_sweep_advance(struct segment_sweep *sweep, const struct segments *segments,
                           double from, double to)
{
    size_t kept = 0;

    for (size_t i = 0; i < sweep->count; i++) {
        if (segment_end(sweep->active[i]) >= from)
            sweep->active[kept++] = sweep->active[i];
    }
    sweep->count = kept;
    for (; sweep->next < segments->count; sweep->next++) {
        const struct segment *segment = &segments->items[sweep->next];

        if (segment_start(segment) > to)
            break;
        if (segment_end(segment) >= from)
            activate(sweep, segment);
    }
}
