#include "format/video/timeline.h"

#include <math.h>

#include "format/video/sound.h"

#define NO_VALUE INT64_MIN
#define MILLISECOND 1000000

/* Sound that is further from its frames than this many seconds is seen to be out of step. */
#define SYNC_TOLERANCE 0.1

/* In periods. More than a half, so that jitter does not drop and repeat frames in turn. */
#define MAX_DELAY 0.75

/* An hour at 60 frames a second. */
#define MAX_REPEATS 216000

static int64_t integer_tag(const struct tags *tags, const char *key)
{
    int64_t value = NO_VALUE;

    tags_integers(tags, key, &value, 1);
    return value;
}

static double seconds(int64_t nanoseconds)
{
    return (double)nanoseconds / NANOSECONDS;
}

static bool continues_segment(const struct timeline *timeline, const struct tags *tags,
                              int64_t time, int64_t number)
{
    if (timeline->last.duration == 0 || time == NO_VALUE || timeline->last_time == NO_VALUE ||
        !tags_agree(tags, &timeline->last_source, "source"))
        return false;
    return time > timeline->last_time ||
           (time == timeline->last_time && number > timeline->last_number);
}

/* Matroska rounds the times of a constant rate to milliseconds, which this undoes. */
static double snap_to_grid(struct timeline *timeline, double start, int64_t time)
{
    double rate = ratio_value(timeline->rate);
    double nearest = timeline->grid_start + round((start - timeline->grid_start) * rate) / rate;
    double tolerance = time % MILLISECOND == 0 ? 0.501e-3 : 1e-8;

    timeline->is_on_grid = timeline->is_on_grid && fabs(nearest - start) < tolerance;
    return timeline->is_on_grid ? nearest : start;
}

static double duration_of(const struct timeline *timeline, const struct tags *tags)
{
    int64_t duration = integer_tag(tags, "duration");
    double period = 1 / ratio_value(timeline->rate);

    if (timeline->is_constant || duration <= 0 ||
        (timeline->is_on_grid && fabs(seconds(duration) - period) < 1e-3))
        return period;
    return seconds(duration);
}

/* Whether --fps is the rate that the frames have anyway. */
static bool keeps_speed(const struct timeline *timeline, const struct tags *tags)
{
    int64_t rate[2] = {0, 0};

    if (!timeline->is_constant || !tags_integers(tags, "rate", rate, COUNT_OF(rate)))
        return true;
    return fabs((double)rate[0] - ratio_value(timeline->rate) * (double)rate[1]) <=
           2e-3 * (double)rate[0];
}

static void start_segment(struct timeline *timeline, const struct tags *tags, double time,
                          struct frame_timing *timing)
{
    bool sound_leads = timeline->has_sound && !timeline->is_constant && time > SYNC_TOLERANCE &&
                       integer_tag(tags, "frame") == 0 && tags_has(tags, SOUND_TAG);
    double end = timeline_end(timeline);

    *timing = (struct frame_timing){
        .start = sound_leads ? end + time : end,
        .starts_segment = true,
        .segment_start = end,
        .offset = sound_leads ? end : end - time,
        .in_step = keeps_speed(timeline, tags),
    };
    timeline->grid_start = timing->start;
    timeline->is_on_grid = true;
}

int timeline_add(struct timeline *timeline, const struct tags *tags, struct frame_timing *timing)
{
    int64_t time = integer_tag(tags, "time");
    int64_t number = integer_tag(tags, "frame");

    if (continues_segment(timeline, tags, time, number)) {
        double tagged = seconds(time) + timeline->last.offset;

        *timing = timeline->last;
        timing->start =
            timeline->is_constant ? timeline_end(timeline) : snap_to_grid(timeline, tagged, time);
        timing->starts_segment = false;
        timing->skips_frames = number > timeline->last_number && number - 1 > timeline->last_number;
        timing->in_step = timing->in_step && fabs(timing->start - tagged) < SYNC_TOLERANCE;
    } else {
        start_segment(timeline, tags, time == NO_VALUE ? 0 : seconds(time), timing);
    }
    timing->duration = duration_of(timeline, tags);
    /* Of every Nth frame, each stands for those that were left out, the last one too. */
    if (timing->skips_frames && (timeline->last.skips_frames || timeline->last.starts_segment))
        timing->duration = fmax(timing->duration, timing->start - timeline->last.start);
    timeline->last = *timing;
    timeline->last_time = time;
    timeline->last_number = number;
    if (timeline_end(timeline) > seconds(INT64_MAX / 4))
        return fail("found a frame that ends at %g s, expected a video of less than 70 years",
                    timeline_end(timeline));
    return tags_adopt(&timeline->last_source, tags, "source");
}

double timeline_end(const struct timeline *timeline)
{
    return timeline->last.start + timeline->last.duration;
}

void timeline_free(struct timeline *timeline)
{
    tags_free(&timeline->last_source);
}

int rate_converter_fill(struct rate_converter *converter, double start, uint64_t *repeats)
{
    double missing = round(start * ratio_value(converter->rate)) - (double)converter->written;

    if (missing > MAX_REPEATS)
        return fail("found a gap before %g s that would take %.0f copies of a frame: use --fps to "
                    "space the frames evenly, or write mkv",
                    start, missing);
    *repeats = missing > 0 ? (uint64_t)missing : 0;
    converter->written += *repeats;
    return 0;
}

bool rate_converter_keeps(struct rate_converter *converter, double start, const char *name)
{
    double periods = start * ratio_value(converter->rate) * (1 + converter->rate_error);
    bool keeps = (double)converter->written - periods < MAX_DELAY;

    if (!keeps && !converter->has_dropped)
        warning("%s: the frames at %.3f s come faster than its constant rate of %g a second, so "
                "some are dropped: --fps keeps all, and mkv or mp4 their times too",
                name, start, ratio_value(converter->rate));
    converter->has_dropped |= !keeps;
    converter->written += keeps;
    return keeps;
}
