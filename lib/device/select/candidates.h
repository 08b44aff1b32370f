/* Lists the devices that might do a piece of work, from what is known of the machine so far. */
#ifndef DEVICE_SELECT_CANDIDATES_H
#define DEVICE_SELECT_CANDIDATES_H

#include "device/select/decision.h"
#include "device/select/profile.h"

struct machine {
    struct inventory inventory;
    bool has_profile; /* it has been read */
    struct profile profile;
};

/* Borrows the policy. Reads no file and loads nothing. */
MUST_CHECK struct machine *machine_new(const struct policy *policy, struct host host);
void machine_free(struct machine *machine);

/* Reads the profile, unless that has been done. */
struct rates machine_rates(struct machine *machine, const struct device *device);

/* Completes an input whose cost and repeats are set. It loads no library, and for little work
 * it touches no file. */
void list_candidates(struct selection_input *input, struct machine *machine,
                     const struct work *work);

#endif
