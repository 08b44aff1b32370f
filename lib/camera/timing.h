/* A camera's clock: its limits, and its form in our JSON and in anipose's TOML. */
#ifndef CAMERA_TIMING_H
#define CAMERA_TIMING_H

#include "camera/fields.h"

/* Fails for a value that no camera has. */
MUST_CHECK int timing_check(const struct camera_timing *timing);

/* Reads the entry's "clock", and leaves the timing as it is if there is none. */
MUST_CHECK int timing_read(struct fields *fields, struct camera_timing *timing);

/* The value of that key. NULL if memory runs out. */
json_t *timing_describe(const struct camera_timing *timing);

#endif
