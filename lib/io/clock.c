#include "io/clock.h"

/* Matroska and FLV store whole milliseconds. A time this near to a multiple of the period, in
 * seconds and in periods, was rounded from it. */
#define ROUNDING_SECONDS 0.0006
#define ROUNDING_PERIODS 0.25

#define NANOSECONDS 1e9

struct frame_stamp frame_stamp_of(const struct tags *tags)
{
    struct frame_stamp stamp = {0};
    int64_t rate[2];
    int64_t time;

    tags_integers(tags, "frame", &stamp.number, 1);
    stamp.periods = (double)stamp.number;
    if (!tags_integers(tags, "rate", rate, COUNT_OF(rate)) || rate[0] <= 0 || rate[1] <= 0)
        return stamp;
    stamp.rate = (double)rate[0] / (double)rate[1];
    if (!tags_integers(tags, "time", &time, 1))
        return stamp;
    stamp.periods = (double)time / NANOSECONDS * stamp.rate;
    if (fabs(stamp.periods - round(stamp.periods)) <=
        fmin(ROUNDING_SECONDS * stamp.rate, ROUNDING_PERIODS))
        stamp.periods = round(stamp.periods);
    return stamp;
}

double clock_period(struct common_clock common, struct frame_stamp stamp)
{
    return common.by_time && stamp.rate > 0 ? common.rate / stamp.rate : 1;
}

double clock_position(struct common_clock common, struct camera_clock own, struct frame_stamp stamp)
{
    double frames = common.by_time ? stamp.periods : (double)stamp.number;

    return (frames - own.frames) * clock_period(common, stamp) * (1 + own.drift) -
           own.seconds * common.rate;
}

bool clock_is_out_of_step(double rate, struct frame_stamp a, struct frame_stamp b)
{
    const struct common_clock common = {rate, true};
    const struct camera_clock none = {0};
    double gap = clock_position(common, none, b) - clock_position(common, none, a);

    return (gap > CLOCK_TOLERANCE) != (b.number > a.number) ||
           (gap < -CLOCK_TOLERANCE) != (b.number < a.number);
}

int clock_shift_time(struct camera_clock own, struct tags *tags)
{
    int64_t time;

    if ((own.frames == 0 && own.seconds == 0 && own.drift == 0) ||
        !tags_integers(tags, "time", &time, 1))
        return 0;

    double seconds = own.seconds + (own.frames != 0 ? own.frames / frame_stamp_of(tags).rate : 0);
    seconds -= own.drift * (double)time / NANOSECONDS;
    if (fabs(seconds * NANOSECONDS) < 0x1p62 &&
        !__builtin_sub_overflow(time, llround(seconds * NANOSECONDS), &time))
        return tags_set_integer(tags, "time", time);
    tags_remove(tags, "time");
    return 0;
}

int clock_set_time(struct tags *tags, double seconds)
{
    if (!(fabs(seconds * NANOSECONDS) < 0x1p62))
        return fail("found a time of %g s, expected one within 2^62 ns", seconds);
    return tags_set_integer(tags, "time", llround(seconds * NANOSECONDS));
}
