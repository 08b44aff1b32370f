/* Frames on the clock of a rig: see "Clocks" in tensorutils-cameras(7). */
#ifndef IO_RIG_CLOCK_H
#define IO_RIG_CLOCK_H

#include "camera/rig.h"
#include "io/clock.h"

/* The tag `clock` of frames that --offset has moved. */
#define CLOCK_OF_OFFSETS 0

/* That tag for frames that are on the rig's clock, by this camera's. */
int64_t rig_clock_tag(const struct camera *camera);

/* For a frame with the tag `clock`: fails if it is on the clock of another rig. */
MUST_CHECK int rig_clock_check_tag(const struct camera *camera, const struct tags *tags);

static inline struct camera_clock rig_clock_of(const struct camera *camera)
{
    return (struct camera_clock){0, -camera->timing.offset, camera->timing.drift, true};
}

/* Gives the camera's rate to a stamp that has none, or fails if that has none either. */
MUST_CHECK int rig_clock_rate(const struct camera *camera, struct frame_stamp *stamp);

/* By that, gives a numbered frame the `rate` and the camera's own `time`, if it lacks them. */
MUST_CHECK int rig_clock_complete(const struct camera *camera, struct tags *tags);

#endif
