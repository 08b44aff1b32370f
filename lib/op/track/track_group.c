#include "op/track/track_group.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/quantile.h"

/* A frame's time is ignored unless its period is within this factor of the first period. */
#define MAX_PERIOD_RATIO 100.0

enum {
    RECENT_STEPS = 7
};

/* Numbers the frames of a table that has only times. */
struct frame_counter {
    bool has_time;
    double time;
    double frame;
    float steps[RECENT_STEPS];
    size_t step_count;
};

struct track_group {
    struct track_results *results;
    struct track_window window;
    struct linker linker;
    struct length_filter length_filter;
    struct smoother smoother;
    struct buffer owners;
    struct frame_counter counter;

    /* The frame that is being read, or else the last. */
    bool has_frame;
    struct timestamp now;
    struct buffer positions;
    double period; /* seconds in a tick, once known */
    int64_t least_frame;
};

struct track_group *track_group_new(struct track_results *results, unsigned dimensions,
                                    uint32_t camera)
{
    struct track_group *group = allocate(1, sizeof *group);

    if (!group)
        return NULL;
    *group = (struct track_group){
        results,
        .window.dimensions = dimensions,
        .linker = {results->settings.limits, results->settings.pool},
        .length_filter = {results->settings.min_length, camera, &results->tracks},
        .smoother.dimensions = dimensions,
        .least_frame = INT64_MIN,
    };
    return group;
}

void track_group_free(struct track_group *group)
{
    if (!group)
        return;
    window_free(&group->window);
    linker_free(&group->linker);
    length_filter_free(&group->length_filter);
    smoother_free(&group->smoother);
    buffer_free(&group->owners);
    buffer_free(&group->positions);
    free(group);
}

/* Passes on the rows that need not wait, given that all before `frame` has been linked. */
static int release(struct track_group *group, int64_t frame)
{
    struct track_results *results = group->results;
    struct buffer *linked = results->settings.smooth ? &group->smoother.rows : &results->rows;

    if (length_filter_release(&group->length_filter, &group->linker.limits, frame, linked) < 0)
        return -1;
    if (!results->settings.smooth)
        return 0;
    return smoother_release(&group->smoother, length_filter_horizon(&group->length_filter, frame),
                            &results->rows);
}

static int link_first_frame(struct track_group *group)
{
    const struct frame_points *points = &group->window.frames[0];
    const struct link_limits *limits = &group->linker.limits;
    int64_t frame = points->when.frame;

    if (buffer_prepare(&group->owners, frame_points_count(points), sizeof(size_t)) < 0)
        return -1;

    size_t *owners = (void *)group->owners.data;
    if (linker_link(&group->linker, &group->window, owners) < 0)
        return -1;
    for (size_t i = 0; i < frame_points_count(points); i++) {
        struct detection detection = frame_points_detection(points, i);

        if (owners[i] == LINK_NEW &&
            (length_filter_begin(&group->length_filter, limits, frame, &owners[i]) < 0 ||
             linker_begin(&group->linker, &detection, owners[i]) < 0))
            return -1;
        if (length_filter_add(&group->length_filter, owners[i], &detection) < 0)
            return -1;
    }
    window_shift(&group->window);
    return release(group, frame + 1);
}

/* No track continues across a gap longer than max_gap, so after one the window is linked without
 * waiting for more frames. */
int track_group_advance(struct track_group *group, int64_t frame)
{
    struct track_window *window = &group->window;

    if (frame <= group->least_frame)
        return 0;
    group->least_frame = frame;
    if (group->positions.size > 0 && window_push(window, group->now, &group->positions) < 0)
        return -1;
    if (frame < INT64_MAX && link_gap_allowed(&group->linker.limits, group->now.frame, frame))
        return window->count > WINDOW_AHEAD ? link_first_frame(group) : 0;
    while (window->count > 0) {
        if (link_first_frame(group) < 0)
            return -1;
    }
    return release(group, frame);
}

/* Speeds need times that rise, and velocities one unit throughout. */
static int check_time(const struct track_group *group, int64_t frame, double time)
{
    struct track_results *results = group->results;
    const struct timestamp *last = &group->now;
    bool smooth = results->settings.smooth;
    const char *option = smooth ? "--smooth" : "--max-speed";

    if (!smooth && !(results->settings.limits.max_speed > 0))
        return 0;
    if (group->has_frame && (time <= last->time || (smooth && isnan(time) != isnan(last->time))))
        return fail("found frame %" PRId64 " at %g s after frame %" PRId64
                    " at %g s, expected times that rise, for %s",
                    frame, time, last->frame, last->time, option);
    if (isnan(time) && !results->warned_of_times)
        warning("frame %" PRId64 " has no time, so %s counts a frame as a second", frame, option);
    results->warned_of_times |= isnan(time);
    return 0;
}

/* Ticks follow the times where those are regular, so that an uneven frame rate does not look like
 * acceleration. */
static void set_clock(struct track_group *group, int64_t frame, double time)
{
    struct timestamp *now = &group->now;
    double frames = (double)(frame - now->frame);
    double seconds = group->has_frame ? time - now->time : NAN;

    if (group->period == 0 && seconds > 0)
        group->period = seconds / frames;

    double ticks = seconds / group->period;
    bool is_regular = ticks >= frames / MAX_PERIOD_RATIO && ticks <= frames * MAX_PERIOD_RATIO;
    bool restarts =
        !group->has_frame || !link_gap_allowed(&group->linker.limits, now->frame, frame);
    double tick = now->tick + (is_regular ? ticks : frames);
    *now =
        (struct timestamp){frame, time, restarts ? 0 : fmax(tick, nextafter(now->tick, INFINITY))};
    group->has_frame = true;
}

/* A frame lasts the median of the recent steps, so that a gap in time is one in frames. */
static int count_frames(struct frame_counter *counter, double time)
{
    float steps[RECENT_STEPS];
    double step = counter->has_time ? time - counter->time : 0;

    if (!isfinite(time))
        return fail("found a position without a time, expected a time or a frame for each");
    if (step < 0)
        return fail("found %g s after %g s, expected rows in order of time", time, counter->time);
    counter->has_time = true;
    counter->time = time;
    if (step == 0)
        return 0;
    counter->steps[counter->step_count++ % RECENT_STEPS] = (float)step;
    memcpy(steps, counter->steps, sizeof steps);

    double period = quantile(steps, size_min(counter->step_count, RECENT_STEPS), 0.5);
    counter->frame += fmin(fmax(round(step / period), 1), UINT32_MAX);
    return 0;
}

int track_group_add(struct track_group *group, const struct point_row *row)
{
    bool is_seen = !isnan(vector_dot(row->position, row->position));

    if (isnan(row->frame) && (is_seen || !isnan(row->time)) &&
        count_frames(&group->counter, row->time) < 0)
        return -1;

    int64_t frame = (int64_t)(isnan(row->frame) ? group->counter.frame : row->frame);
    if (frame < group->least_frame)
        return fail("found frame %" PRId64 " after frame %" PRId64 ", expected rows in frame order",
                    frame, group->least_frame);
    if (track_group_advance(group, frame) < 0)
        return -1;
    /* Other programs write a position of NaN where they saw nothing. */
    if (!is_seen)
        return 0;
    if (group->positions.size == 0) {
        if (check_time(group, frame, row->time) < 0)
            return -1;
        set_clock(group, frame, row->time);
    }
    group->results->detections++;
    return buffer_append(&group->positions, &row->position, sizeof row->position);
}
