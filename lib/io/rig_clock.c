#include "io/rig_clock.h"

#include "base/hash.h"

/* The denominator that holds both 29.97 and 30000/1001 exactly. */
#define RATE_DENOMINATOR 1001000

int64_t rig_clock_tag(const struct camera *camera)
{
    const struct camera_timing *timing = &camera->timing;

    /* Adding 0 makes -0 the same as 0. */
    const double values[] = {timing->offset + 0.0, timing->drift + 0.0, timing->frame_rate + 0.0,
                             timing->readout[0] + 0.0, timing->readout[1] + 0.0};
    return (int64_t)(hash_bytes(0, values, sizeof values) >> 1 | 1);
}

int rig_clock_check_tag(const struct camera *camera, const struct tags *tags)
{
    int64_t tag = CLOCK_OF_OFFSETS;

    tags_integers(tags, "clock", &tag, 1);
    if (tag != CLOCK_OF_OFFSETS && tag != rig_clock_tag(camera))
        return fail("found frames on the clock of another rig, expected those that vmotion "
                    "--cameras makes with this one");
    return 0;
}

static int set_rate(struct tags *tags, double frame_rate)
{
    int64_t rate[] = {llround(frame_rate * RATE_DENOMINATOR), RATE_DENOMINATOR};
    int64_t divisor = rate[0];

    for (int64_t rest = rate[1]; rest > 0;) {
        int64_t next = divisor % rest;

        divisor = rest;
        rest = next;
    }
    rate[0] /= divisor;
    rate[1] /= divisor;
    return tags_set(tags, "rate", TAG_INTEGERS, rate, sizeof rate);
}

int rig_clock_rate(const struct camera *camera, struct frame_stamp *stamp)
{
    if (stamp->rate == 0)
        stamp->rate = camera->timing.frame_rate;
    if (stamp->rate == 0)
        return fail("found frames without a rate, expected a \"frame_rate\" in the rig's clock");
    return 0;
}

int rig_clock_complete(const struct camera *camera, struct tags *tags)
{
    struct frame_stamp stamp = frame_stamp_of(tags);
    bool has_rate = stamp.rate > 0;

    if (has_rate && tags_has(tags, "time"))
        return 0;
    if (rig_clock_rate(camera, &stamp) < 0 || (!has_rate && set_rate(tags, stamp.rate) < 0))
        return -1;
    return clock_set_time(tags, (double)stamp.number / stamp.rate);
}
