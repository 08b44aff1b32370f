/* What the files of this folder share. */
#ifndef DEVICE_MULTI_STATE_H
#define DEVICE_MULTI_STATE_H

#include "device/multi/job_copy.h"
#include "device/multi/multi_device.h"

struct member {
    struct device *device;
    pthread_mutex_t planning; /* held while its plans are looked up or made */
    bool lost;
};

struct multi_device {
    struct device device;
    enum strategy strategy;
    size_t count;

    /* After the last member comes the fallback, whose device may be NULL. */
    struct member members[MULTI_MAX_DEVICES + 1];

    /* These guard what follows, and the members' `lost`. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct dispatcher *dispatchers[2]; /* with a worker for each queue, and for each device */
    size_t running;                    /* tasks */
    size_t lost;
    bool broken;        /* memory or threads ran out in handing out work */
    struct error error; /* why it broke, or else why the last member was lost */
};

struct multi_plan {
    struct op_plan plan;
    struct implementation implementation; /* has the hints of the members' implementation */
    struct multi_device *multi;
    size_t parts;
    struct op_plan **plans; /* for each member and part; made when first needed */
    struct resident_data layout;
    struct buffer resident; /* kept on the host for any member that comes to need it */
    size_t running;         /* tasks, under the device's lock */
};

/* Runs task number `index` on one member. */
MUST_CHECK int multi_plan_run_on(struct multi_plan *plan, size_t member, size_t index, void *task,
                                 unsigned queue);

/* Waits for members that are still running tasks of a race that they have lost. */
void multi_plan_wait(const struct multi_plan *plan);

/* Ends its threads and frees it. */
void dispatcher_free(struct dispatcher *dispatcher);

#endif
