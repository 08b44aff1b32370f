/* Several devices that act as one, and the processor behind them.
 *
 * A multi has the same table of functions for each operation as any backend. It hands each job to
 * its members by a strategy of base/schedule.h. When a member fails it warns once and gives the job
 * to another, and to the fallback when none is left. The caller sees only the result. */
#ifndef DEVICE_MULTI_MULTI_DEVICE_H
#define DEVICE_MULTI_MULTI_DEVICE_H

#include "base/schedule.h"
#include "device/backend.h"

struct multi_device_options {
    struct device *const
        *members; /* open, and borrowed. Each can do all that the multi is asked. */
    size_t count; /* 1 to MULTI_MAX_DEVICES */
    enum strategy strategy;
    struct device *fallback; /* an open `cpu`; or NULL, to fail with the last member */
};

enum {
    MULTI_MAX_DEVICES = 2 * BACKEND_MAX_DEVICES
};

/* Free it after its plans and before its members. It serves one operation at a time. Two pools that
 * are at work at the same time must not share a member. */
MUST_CHECK struct device *multi_device_new(const struct multi_device_options *options);
void multi_device_free(struct device *device);

/* The operation's table, for use with that device. Not for OPERATION_ELEMENTWISE. */
const void *multi_device_functions(const struct device *device, enum operation operation);

#endif
