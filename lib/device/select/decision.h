/* Which devices should do a piece of work, and why. These functions depend on nothing but their
 * arguments. */
#ifndef DEVICE_SELECT_DECISION_H
#define DEVICE_SELECT_DECISION_H

#include "base/buffer.h"
#include "device/select/cost.h"
#include "device/select/inventory.h"

struct candidate {
    const struct backend *backend;
    char label[DEVICE_LABEL_SIZE];
    const char *obstacle; /* why it cannot do this work, apart from its features; or NULL */
    unsigned lacks;       /* the features that the work needs and it does not have */
    enum device_kind kind;
    unsigned char uuid[16];
    uint64_t free_memory; /* 0 if that is not known */
    bool named;           /* by --backend or --device */
    bool awake;
    bool holds; /* what the work keeps resident is on it already */
    struct rates rates;
};

/* The candidates are those that the policy admits, in the order of the table of backends. */
struct question {
    const struct policy *policy;
    struct workload workload;
    double repeats; /* of the workload that are expected: 1 or more */
    unsigned threads;
    bool trifling; /* too small for GPUs to have been thought of */
    size_t count;
    struct candidate candidates[INVENTORY_MAX_ENTRIES];
};

struct verdict {
    size_t count; /* of the chosen: one host, or some GPUs, or none if nothing can do the work */
    size_t chosen[DEVICE_POOL_MAX_MEMBERS];
    double seconds; /* predicted */

    /* For each candidate: why it was left out, or NULL; and what it would take alone. */
    struct assessment {
        const char *obstacle;
        double waking;
        double working;
    } assessments[INVENTORY_MAX_ENTRIES];
};

void decide(const struct question *question, struct verdict *verdict);

/* Appends the reason for a verdict that has chosen something, or else the obstacles. */
MUST_CHECK int verdict_print(const struct question *question, const struct verdict *verdict,
                             struct buffer *line);

#endif
