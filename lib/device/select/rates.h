/* How fast a device is: as measured, or else by cautious estimates. */
#ifndef DEVICE_SELECT_RATES_H
#define DEVICE_SELECT_RATES_H

#include "device/operation.h"

/* About what one job carries to a GPU and back. */
#define DISPATCH_BYTES 8e6

/* The index of a rate. Those below RATE_HOLD are the throughputs of all operations, in the order of
 * their list; the rest of that range is unused. */
enum rate {
    /* Bytes a second. */
    RATE_HOLD = 32, /* of resident data into a plan */
    RATE_UPLOAD,
    RATE_DOWNLOAD,

    /* Seconds. */
    RATE_DISPATCH,
    RATE_STARTUP,
    RATE_COUNT
};

struct rates {
    double of[RATE_COUNT];
    bool measured[RATE_COUNT];
};

/* The index of a listed operation's throughput. NULL, for work without arithmetic, gives 0. */
unsigned rate_index(const struct throughput *throughput);

/* NULL for an index that is unused. */
const char *rate_name(unsigned rate);

/* RATE_COUNT if no rate has this name. */
unsigned rate_named(const char *name);

/* No sum or product of a few rates in this range leaves that of a double. */
static inline bool rate_is_plausible(double rate)
{
    return rate >= 1e-12 && rate <= 1e24;
}

/* Estimates every rate of a device that has not been measured. */
void rates_complete(struct rates *rates, const struct device *device);

/* For another backend of the processor, unless a base throughput of its own is measured: corrects
 * its estimates by the factors that those of `cpu` were off by. Both sets are complete. */
void rates_follow(struct rates *rates, const struct rates *cpu_rates, const struct device *cpu);

/* For estimates: the f32 operations a second of a good kernel, on one core near 3 GHz with this
 * ISA; and on a GPU, or on one thread of a processor's device. */
double isa_flops(enum isa isa);
double device_flops(const struct device *device);

#endif
