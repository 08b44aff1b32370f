/* Which devices should do a piece of work, and why. These functions depend on nothing but their
 * arguments. */
#ifndef DEVICE_SELECT_DECISION_H
#define DEVICE_SELECT_DECISION_H

#include "base/buffer.h"
#include "device/select/inventory.h"
#include "device/select/rates.h"

enum {
    WORK_MAX_PARTS = 3
};

/* One problem of the operation, or one for each plane of an image. */
struct work {
    const struct operation *operation;
    const void *parts[WORK_MAX_PARTS]; /* those after the last are NULL */
    uint64_t input_size;               /* the bytes of input that it consumes; 0 if not known */
};

/* The total of its parts. */
struct cost work_cost(const struct work *work);

struct candidate {
    const struct backend *backend;
    /* NULL for a GPU that is only presumed, or known from the profile. */
    struct device_entry *entry;
    char label[DEVICE_LABEL_SIZE];
    const char *obstacle; /* why it cannot do this work, apart from its features; or NULL */
    unsigned lacks;       /* the features that the work needs and it does not have */
    enum device_kind kind;
    unsigned char uuid[16];
    uint64_t model;       /* a hash that cards of one model share; 0 if that is not known */
    uint64_t free_memory; /* all of it until a CUDA card is open; 0 if that is not known */
    bool named;           /* by --backend or --device */
    bool is_open;
    bool has_plan; /* what the work keeps resident is on it already */
    struct rates rates;
};

/* The candidates are those that the policy admits, in the order of the table of backends. */
struct selection_input {
    const struct policy *policy;
    struct cost cost;
    double repeats; /* how many such records are expected: 1 or more */
    unsigned threads;
    bool is_tiny; /* too small for GPUs to be considered */
    size_t count;
    struct candidate candidates[INVENTORY_MAX_ENTRIES];
};

struct decision {
    size_t count; /* of the chosen: one host, or some GPUs, or none if nothing can do the work */
    size_t chosen[MULTI_MAX_DEVICES];
    double seconds; /* predicted */

    /* For each candidate: why it was left out, or NULL; and what it would take alone. */
    struct assessment {
        const char *obstacle;
        double startup;
        double working;
    } assessments[INVENTORY_MAX_ENTRIES];
};

/* What a candidate would take alone, and why it cannot be used. */
struct assessment decision_assess(const struct selection_input *input,
                                  const struct candidate *candidate);

void decide(const struct selection_input *input, struct decision *decision);

/* Appends the reason for a decision that has chosen something, or else the obstacles. */
MUST_CHECK int decision_print(const struct selection_input *input, const struct decision *decision,
                              struct buffer *line);

#endif
