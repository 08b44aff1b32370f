/* What the user has asked of the selector, by options and by variables. */
#ifndef DEVICE_SELECT_POLICY_H
#define DEVICE_SELECT_POLICY_H

#include "device/backend.h"
#include "device/multi/multi_device.h"

/* Each text is that of the option of its name. NULL asks the variable, and then the default. */
struct engine_options {
    const char *backend;
    const char *select;
    const char *preset;
    const char *gpu_threshold;
    const char *gpu_memory;
    const char *gpu_overhead;
    const char *devices;
    const char *strategy;
    void (*explain)(const char *line); /* if set, is told each choice that differs from the last */
};

enum selection {
    SELECT_AUTO,
    SELECT_PREFER_GPU,
    SELECT_PREFER_CPU,
    SELECT_THRESHOLD,
};

/* Each ends with NULL. */
extern const char *const selection_names[];
extern const char *const preset_names[];

struct device_name {
    const struct backend *backend; /* NULL is the first GPU backend that has a device */
    unsigned index;
};

/* No names, and not `all`, leaves the choice of one device to the selector. */
struct device_list {
    bool all;
    size_t count;
    struct device_name names[MULTI_MAX_DEVICES];
};

struct policy {
    const struct backend *backend; /* NULL unless one is named; then all names are of it */
    enum selection selection;
    double threshold; /* operations in a record, below which no GPU is started */
    uint64_t memory;  /* 0 is all that is free */
    double overhead;  /* seconds for a dispatch; negative leaves that to the rates */
    struct device_list devices;
    enum strategy strategy;
    uint64_t slot; /* this process's number among trun's workers on its host */
};

/* Options come before variables. Among either, a setting comes before what a preset or a list of
 * devices implies. Failure is a usage error that names the option or the variable. */
MUST_CHECK int policy_read(struct policy *policy, const struct engine_options *options);

static inline bool policy_selects_by_cost(const struct policy *policy)
{
    return !policy->backend && policy->selection == SELECT_AUTO;
}

static inline bool policy_lists_devices(const struct policy *policy)
{
    return policy->devices.all || policy->devices.count > 0;
}

/* The backend whose name is the `length` bytes at `name`, or NULL. */
const struct backend *backend_named(const char *name, size_t length);

#endif
