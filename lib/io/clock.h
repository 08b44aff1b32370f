/* When a camera took a frame, on the clock that all cameras share: see "Time" in vmotion(1).
 *
 * A position counts frames of the common clock, and may be fractional. */
#ifndef IO_CLOCK_H
#define IO_CLOCK_H

#include <math.h>

#include "stream/tags.h"

/* Positions closer than this are one instant. */
#define CLOCK_TOLERANCE 0.02

/* Frame numbers and positions stay below this, so that a double holds them exactly. */
#define CLOCK_LIMIT 0x1p52

/* What a frame's tags say. */
struct frame_stamp {
    int64_t number;
    double rate;    /* frames a second, or 0 */
    double periods; /* its time multiplied by its rate; without either, its number */
};

/* A camera's own clock. The common clock is at 0 after this many of the camera's frames plus this
 * many seconds. All zero is in step with it. */
struct camera_clock {
    double frames;
    double seconds;
    double drift; /* one of its seconds lasts 1 + drift common ones */
    bool of_rig;  /* else of an --offset, which drops the frames before 0 */
};

static inline bool clock_drops_frames(struct camera_clock own)
{
    return !own.of_rig && (own.frames > 0 || own.seconds > 0);
}

struct common_clock {
    double rate;  /* frames a second, or 0 if no camera has a rate */
    bool by_time; /* else frames go by their numbers, as they always do without a rate */
};

struct frame_stamp frame_stamp_of(const struct tags *tags);

/* The common frames in one period of the camera. */
double clock_period(struct common_clock common, struct frame_stamp stamp);

double clock_position(struct common_clock common, struct camera_clock own,
                      struct frame_stamp stamp);

/* The nearest frame number. */
static inline int64_t clock_frame(double position)
{
    return (int64_t)floor(fmax(fmin(position, CLOCK_LIMIT), -CLOCK_LIMIT) + 0.5);
}

/* Whether a camera's frame b is out of step with another's frame a: their numbers and their times
 * are not in the same order. */
bool clock_is_out_of_step(double rate, struct frame_stamp a, struct frame_stamp b);

/* Rewrites the tag `time` for the common clock, or removes it if that needs a rate that it lacks.
 */
MUST_CHECK int clock_shift_time(struct camera_clock own, struct tags *tags);

MUST_CHECK int clock_set_time(struct tags *tags, double seconds);

#endif
