#include "op/triangulate/instants.h"

#include <stdlib.h>

/* Cameras whose rates are nearer than this, by ratio, are equally fast, and the first counts. */
#define SAME_RATE 1.01

/* A camera with less than this share of another's points says little about its rate. */
#define LEAST_POINT_SHARE 0.05

/* Times in milliseconds beside times in seconds would otherwise fill the memory. */
#define MOST_RATE_RATIO 200.0

static size_t point_count(const struct view *view)
{
    size_t count = 0;

    for (size_t i = 0; i < view->tracks->count; i++)
        count += view->tracks->tracks[i].count;
    return count;
}

static const struct view *choose_fastest(const struct view *views, size_t count)
{
    const struct view *fastest = NULL;
    size_t most = 0;

    for (size_t i = 0; i < count; i++)
        most = size_max(most, point_count(&views[i]));
    for (const struct view *view = views; view < views + count; view++) {
        if ((double)point_count(view) >= LEAST_POINT_SHARE * (double)most &&
            (!fastest || view->period * SAME_RATE < fastest->period))
            fastest = view;
    }
    return fastest;
}

static int check_rates(const struct view *views, size_t count, const struct view *fastest)
{
    for (const struct view *view = views; view < views + count; view++) {
        if (point_count(view) > view->tracks->count &&
            !(view->period <= MOST_RATE_RATIO * fastest->period))
            return fail("found points every %g s for the camera %s and every %g s for %s, expected "
                        "all times in seconds",
                        view->period, view->tracks->name, fastest->period, fastest->tracks->name);
    }
    return 0;
}

static int by_value(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The frames in which a camera has a point. */
static int list_frames(struct instants *frames, const struct view *view)
{
    const struct camera_timing *timing = &view->camera.timing;

    *frames = (struct instants){view->period, allocate(point_count(view), sizeof *frames->times)};
    if (!frames->times)
        return -1;
    for (size_t i = 0; i < view->tracks->count; i++) {
        const struct image_track *track = &view->tracks->tracks[i];

        for (size_t at = 0; at < track->count; at++)
            frames->times[frames->count++] =
                timing->offset + (1 + timing->drift) * (track->points[at].time * view->time_unit);
    }
    qsort(frames->times, frames->count, sizeof *frames->times, by_value);
    return 0;
}

size_t instants_find(const struct instants *instants, double time)
{
    size_t first = 0;

    for (size_t end = instants->count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (instants->times[middle] < time)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* The first frame from a time on, where each gap is divided evenly. */
static double next_frame(const struct instants *frames, double time)
{
    size_t index = instants_find(frames, time);
    double known = frames->times[size_min(index, frames->count - 1)];
    double step = frames->period;

    if (index > 0 && index < frames->count) {
        double gap = known - frames->times[index - 1];

        step = gap / fmax(round(gap / step), 1);
    }
    return known - floor((known - time) / step) * step;
}

static int add_instants(struct buffer *times, const struct instants *frames,
                        const struct time_span *spans, size_t count)
{
    double last = -INFINITY;

    for (const struct time_span *span = spans; span < spans + count; span++) {
        for (;;) {
            double time = next_frame(frames, fmax(span->start, last + frames->period / 4));

            if (time > span->end)
                break;
            if (!(time > last))
                return fail("found the time %g, expected one that is exact to a frame",
                            span->start);
            if (buffer_append(times, &time, sizeof time) < 0)
                return -1;
            last = time;
        }
    }
    return 0;
}

int instants_make(struct instants *instants, const struct view *views, size_t view_count,
                  const struct time_span *spans, size_t span_count)
{
    const struct view *fastest = choose_fastest(views, view_count);
    struct instants frames;

    if (check_rates(views, view_count, fastest) < 0 || list_frames(&frames, fastest) < 0)
        return -1;

    int status = add_instants(&instants->memory, &frames, spans, span_count);
    free(frames.times);
    instants->period = fastest->period;
    instants->times = (void *)instants->memory.data;
    instants->count = instants->memory.size / sizeof *instants->times;
    return status;
}

void instants_free(struct instants *instants)
{
    buffer_free(&instants->memory);
}
