/* What `tbench --calibrate` found on this machine: its devices, and their rates.
 * tensorutils-backends(7) describes the file. */
#ifndef DEVICE_SELECT_PROFILE_H
#define DEVICE_SELECT_PROFILE_H

#include "base/buffer.h"
#include "device/select/inventory.h"
#include "device/select/rates.h"

struct profile_device {
    const struct backend *backend;
    unsigned index;
    enum device_kind kind;
    unsigned features;
    uint64_t identity;  /* of a GPU and its driver */
    struct rates rates; /* only those that were measured are set */
};

struct profile {
    uint64_t processor; /* the fingerprints of the machine when it was measured */
    uint64_t drivers;
    bool knows_gpus; /* it has all that there are */
    size_t count;
    struct profile_device devices[INVENTORY_MAX_ENTRIES];
};

/* The text must be a whole profile by this version of the tools. */
MUST_CHECK int profile_parse(struct profile *profile, const char *text, size_t size);
MUST_CHECK int profile_print(const struct profile *profile, struct buffer *text);

/* Sets `path` to text. */
MUST_CHECK int profile_path(struct buffer *path);

/* Gives what still holds of the saved profile. If that is not all of it, this fails with the
 * reason, and the profile is still fit for use. */
MUST_CHECK int profile_load(struct profile *profile, enum isa isa);

/* Replaces the file in one step. */
MUST_CHECK int profile_save(const struct profile *profile);

/* A device's entry for a profile, without rates. */
struct profile_device profile_device_of(const struct device *device);

/* The device's own, or NULL if the profile has none or another in its place. */
struct profile_device *profile_find(struct profile *profile, const struct device *device);

/* Hashes that change when the machine does, so that saved rates are known to be stale. They load no
 * library. The first covers the processor's model, the ISA in force and the choice of OpenBLAS. The
 * second covers the cards, their drivers, the variables that hide or reorder them, and the backends
 * built in. */
uint64_t processor_fingerprint(enum isa isa);
uint64_t drivers_fingerprint(void);

/* A hash of one GPU, its driver and this build of the tools. */
uint64_t card_fingerprint(const struct device *device);

#endif
