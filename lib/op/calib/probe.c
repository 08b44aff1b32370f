#include "op/calib/probe.h"

#include <stdlib.h>

#include "base/size.h"

#define STEP_UNITS 12.0   /* how far a typical object moves in a step */
#define LONGEST_STEP 0.2  /* seconds */
#define LEAST_SPACING 8.0 /* units between the points of a probe */
#define WIDEST_RADIUS 4.0 /* normalised; beyond it a pinhole's coordinates grow too fast */

enum {
    PROBE_SEGMENTS = 14, /* few, so that each has enough points to test a pairing with */
    GRID_SIDE = 32,
    MOST_SPANS = 256
};

/* The points of a segment within a span. */
struct excerpt {
    const struct segment *segment;
    size_t first;
    size_t end;
    double travel; /* less for a large object, whose points are worth less */
};

static struct excerpt excerpt_of(const struct model_camera *camera, const struct segment *segment,
                                 struct time_span span)
{
    struct excerpt excerpt = {segment, segment_find(segment, model_own_time(camera, span.from)),
                              segment_find(segment, model_own_time(camera, span.to))};
    double size = segment->points[excerpt.first].size / camera->segments->unit;

    excerpt.travel = segment->travel * (double)(excerpt.end - excerpt.first) /
                     (double)segment->count / sqrt(hypot(1, 0.1 * size));
    return excerpt;
}

/* Returns their number. */
static size_t longest_excerpts(const struct model_camera *camera, struct time_span span,
                               struct excerpt longest[PROBE_SEGMENTS + 1])
{
    size_t count = 0;

    for (size_t i = 0; i < camera->segments->count; i++) {
        struct excerpt excerpt = excerpt_of(camera, &camera->segments->items[i], span);
        size_t place = count;

        if (!(excerpt.travel > 0))
            continue;
        for (; place > 0 && longest[place - 1].travel < excerpt.travel; place--)
            longest[place] = longest[place - 1];
        longest[place] = excerpt;
        count = size_min(count + 1, PROBE_SEGMENTS);
    }
    return count;
}

static bool sample_point(const struct model_camera *camera, const struct segment *segment,
                         int64_t tick, double step, struct probe_point *point)
{
    struct segment_sample sample;

    if (!segment_sample(camera->segments, segment, model_own_time(camera, (double)tick * step),
                        &sample))
        return false;
    *point = (struct probe_point){segment, tick, {sample.pixel[0], sample.pixel[1]}};
    lens_unproject_batch(&camera->camera.lens, &point->at[0], &point->at[1], 1);
    return hypot(point->at[0], point->at[1]) < WIDEST_RADIUS;
}

static struct conditioning condition(const struct model_camera *camera, struct probe_point *points,
                                     size_t count)
{
    struct conditioning result = {0};
    double unit = camera->segments->unit / camera->camera.lens.focal[0];
    double squares = 0;

    for (unsigned axis = 0; axis < 2; axis++) {
        for (size_t i = 0; i < count; i++)
            result.center[axis] += points[i].at[axis] / (double)count;
        for (size_t i = 0; i < count; i++)
            squares += pow(points[i].at[axis] - result.center[axis], 2) / (double)count;
    }
    result.spread = fmax(sqrt(squares / 2), unit);
    result.scale = result.spread / unit;
    for (size_t i = 0; i < count; i++) {
        for (unsigned axis = 0; axis < 2; axis++)
            points[i].at[axis] = (points[i].at[axis] - result.center[axis]) / result.spread;
    }
    return result;
}

/* In units, from a point to the next. */
static double travel_at(const struct model_camera *camera, const struct segment *segment,
                        size_t index)
{
    struct segment_sample sample;

    if (!segment_sample(camera->segments, segment, segment->points[index].time, &sample))
        return 0;
    return segment_travel(camera->segments, &sample) / camera->segments->unit;
}

void probe_init(struct probe *probe, const struct model_camera *camera, struct time_span span)
{
    struct excerpt excerpts[PROBE_SEGMENTS + 1];
    size_t count = longest_excerpts(camera, span, excerpts);
    double period = model_period(camera);
    double travel = 0;
    double squares = 0;

    for (const struct excerpt *at = excerpts; at < excerpts + count; at++) {
        for (size_t i = at->first; i < at->end; i++) {
            double step = travel_at(camera, at->segment, i);

            travel += step;
            squares += step * step;
        }
    }
    probe->step = fmin(fmax(period * STEP_UNITS * travel / squares, period / 2), LONGEST_STEP);
    probe->count = 0;

    double spacing = fmax(travel / PROBE_POINTS, LEAST_SPACING);
    double gone = spacing / 2;
    for (const struct excerpt *at = excerpts; at < excerpts + count; at++) {
        for (size_t i = at->first; i < at->end && probe->count < PROBE_POINTS; i++) {
            double time = model_rig_time(camera, at->segment->points[i].time);

            gone += travel_at(camera, at->segment, i);
            if (gone >= spacing && sample_point(camera, at->segment, llround(time / probe->step),
                                                probe->step, &probe->points[probe->count])) {
                probe->count++;
                gone -= spacing;
            }
        }
    }
    probe->conditioning = condition(camera, probe->points, probe->count);
}

static size_t count_cells(const struct model_camera *camera, struct time_span span)
{
    struct excerpt excerpts[PROBE_SEGMENTS + 1];
    size_t count = longest_excerpts(camera, span, excerpts);
    bool visited[GRID_SIDE][GRID_SIDE] = {{false}};
    double scales[2] = {GRID_SIDE / (double)camera->camera.width,
                        GRID_SIDE / (double)camera->camera.height};
    size_t cells = 0;

    for (const struct excerpt *at = excerpts; at < excerpts + count; at++) {
        for (size_t i = at->first; i < at->end; i++) {
            size_t cell[2];

            for (unsigned axis = 0; axis < 2; axis++)
                cell[axis] = (size_t)fmin(
                    fmax(at->segment->points[i].pixel[axis] * scales[axis], 0), GRID_SIDE - 1);
            cells += !visited[cell[0]][cell[1]];
            visited[cell[0]][cell[1]] = true;
        }
    }
    return cells;
}

size_t probe_spans(const struct model_camera *camera, double seconds, struct time_span *spans,
                   size_t most)
{
    double start = model_rig_time(camera, camera->segments->first);
    double length = model_rig_time(camera, camera->segments->last) - start;
    size_t parts = (size_t)fmin(fmax(round(length / seconds), 1), MOST_SPANS);
    double part = length / (double)parts;
    size_t cells[MOST_SPANS] = {0};
    size_t count = 0;

    for (size_t i = 0; i < parts; i++) {
        double from = start + (double)i * part;

        cells[i] = count_cells(camera, (struct time_span){from, from + part});
    }
    for (; count < most; count++) {
        size_t best = 0;

        for (size_t i = 1; i < parts; i++)
            best = cells[i] > cells[best] ? i : best;
        if (cells[best] == 0)
            break;
        cells[best] = 0;
        spans[count].from = start + (double)best * part;
        spans[count].to = spans[count].from + part;
    }
    return count;
}

int probe_timeline_init(struct probe_timeline *timeline, const struct model_camera *camera,
                        double step)
{
    const struct segments *segments = camera->segments;
    struct segment_sweep sweep = {0};
    double scale = model_time_scale(camera) / step;
    size_t capacity = 0;
    size_t count = 0;

    for (const struct segment *at = segments->items; at < segments->items + segments->count; at++)
        capacity += (size_t)((segment_end(at) - segment_start(at)) * scale) + 2;
    timeline->first_tick = llround(model_rig_time(camera, segments->first) / step);
    timeline->ticks = (size_t)((segments->last - segments->first) * scale) + 1;
    timeline->points = allocate(capacity, sizeof *timeline->points);
    timeline->starts = allocate(timeline->ticks + 1, sizeof *timeline->starts);
    if (!timeline->points || !timeline->starts)
        return -1;
    for (size_t index = 0; index < timeline->ticks; index++) {
        int64_t tick = timeline->first_tick + (int64_t)index;
        double time = model_own_time(camera, (double)tick * step);

        segment_sweep_advance(&sweep, segments, time, time);
        for (size_t i = 0; i < sweep.count; i++)
            count += sample_point(camera, sweep.active[i], tick, step, &timeline->points[count]);
        timeline->starts[index + 1] = count;
    }
    timeline->conditioning = condition(camera, timeline->points, count);
    return 0;
}

void probe_timeline_free(struct probe_timeline *timeline)
{
    free(timeline->points);
    free(timeline->starts);
}
