/* The devices of this machine, as far as they have been looked for. */
#ifndef DEVICE_SELECT_INVENTORY_H
#define DEVICE_SELECT_INVENTORY_H

#include "device/select/policy.h"

enum {
    INVENTORY_MAX_ENTRIES = MULTI_MAX_DEVICES + 8,
    DEVICE_LABEL_SIZE = 16
};

/* A device, or a backend that has none. Either way `device.facts.obstacle` is empty unless it
 * cannot be used. */
struct device_entry {
    struct device device;
    char label[DEVICE_LABEL_SIZE]; /* as --device takes it: "cpu", "vulkan:1" */
    bool exists;
    bool admitted; /* --backend and --device, if given, allow it */
    bool named;    /* one of them asks for it, which a software device needs */
    bool is_open;
    bool failed;    /* a GPU that would not open */
    bool was_wrong; /* in an earlier run */
    bool warned;
    bool was_chosen;
    double startup_seconds; /* that finding and opening it have taken */
};

/* Entries are added and never move. */
struct inventory {
    const struct policy *policy;
    struct host host;
    bool has_named; /* inventory_find_named has succeeded */
    size_t count;
    struct device_entry entries[INVENTORY_MAX_ENTRIES];
};

/* Borrows the policy. Enters the backends of the processor, and loads nothing. */
void inventory_init(struct inventory *inventory, const struct policy *policy, struct host host);
void inventory_free(struct inventory *inventory);

/* The entry of a device; for index 0 also that of a backend which has none. NULL if there is no
 * such device, or if it has not been looked for. */
struct device_entry *inventory_find(struct inventory *inventory, const struct backend *backend,
                                    unsigned index);

/* Enters a backend's devices, unless they have been. */
void inventory_enumerate(struct inventory *inventory, const struct backend *backend);

/* Enumerates what the policy names, and marks it. Fails if any of it is absent. */
MUST_CHECK int inventory_find_named(struct inventory *inventory);

/* Of an open device: what it has taken to start, with an estimate for its first job. */
double inventory_startup_seconds(const struct device_entry *entry);

/* Does nothing to one that is open. Failure becomes its obstacle. */
MUST_CHECK int inventory_open(struct device_entry *entry);

#endif
