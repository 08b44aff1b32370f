/* What a piece of work asks of whichever device does it. */
#ifndef DEVICE_SELECT_COST_H
#define DEVICE_SELECT_COST_H

#include "device/select/rates.h"

enum {
    WORK_MAX_PARTS = 3
};

/* One record's worth: a problem of the operation, or one for each plane of a picture. */
struct work {
    enum operation operation;
    const void *parts[WORK_MAX_PARTS]; /* those after the last are NULL */
    uint64_t input_size;               /* the bytes of the input that it uses up; 0 if not known */
};

struct cost {
    double arithmetic; /* operations, a multiply and an add being two */
    enum gauge gauge;  /* the rate that it goes at */
    double effort;     /* the operations at that rate that take as long */
    double bytes_in;
    double bytes_out;
    double resident; /* bytes that a plan takes once, and keeps */
    double dispatches;
    double host_seconds; /* that the processor spends besides, if a GPU does it */
};

struct cost work_cost(const struct work *work);

#endif
