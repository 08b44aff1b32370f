/* How fast a device is: as measured, or else by cautious defaults. */
#ifndef DEVICE_SELECT_RATES_H
#define DEVICE_SELECT_RATES_H

#include "device/backend.h"

/* What can be measured of a device. */
enum gauge {
    /* Operations a second. On the processor, these are of one thread. */
    GAUGE_F32,
    GAUGE_SMALL,  /* products of floats with a side of B of at most 256 */
    GAUGE_NARROW, /* those with fewer than 16 columns */
    GAUGE_SHORT,  /* those with fewer than 16 rows */
    GAUGE_F64,
    GAUGE_HALF, /* f16, bf16 and TF32 */
    GAUGE_I8,
    GAUGE_I64,
    GAUGE_SCALE,
    GAUGE_COLOR,
    GAUGE_BLUR,
    GAUGE_MOTION,
    GAUGE_VIEWS,
    GAUGE_RAYS,

    /* Bytes a second. */
    GAUGE_HOLD, /* into a plan */
    GAUGE_UPLOAD,
    GAUGE_DOWNLOAD,

    /* Seconds. */
    GAUGE_DISPATCH,
    GAUGE_WAKE,

    GAUGE_COUNT
};

struct rates {
    double of[GAUGE_COUNT];
    bool measured[GAUGE_COUNT];
};

const char *gauge_name(enum gauge gauge);

/* Fills in all that has not been measured, for a device of a backend with these facts. */
void rates_complete(struct rates *rates, const struct backend *backend,
                    const struct device_facts *facts, enum isa isa);

/* For another backend of the processor: makes its guesses as much quicker or slower as `cpu` has
 * proved to be. Both are complete. */
void rates_follow(struct rates *rates, const struct rates *cpu, enum isa isa);

#endif
