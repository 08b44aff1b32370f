/* A record's worth of work, and its total cost. */
#ifndef DEVICE_SELECT_COST_H
#define DEVICE_SELECT_COST_H

#include "device/operation.h"

/* About what one job carries to a GPU and back. */
#define DISPATCH_BYTES 8e6

enum {
    WORK_MAX_PARTS = 3
};

/* One problem of the operation, or one for each plane of an image. */
struct work {
    const struct operation *operation;
    const void *parts[WORK_MAX_PARTS]; /* those after the last are NULL */
    uint64_t input_size;               /* the bytes of input that it consumes; 0 if not known */
};

struct cost work_cost(const struct work *work);

#endif
