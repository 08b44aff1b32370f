/* Lists the devices that might do a piece of work, from what is known of the machine so far. */
#ifndef DEVICE_SELECT_CANDIDATES_H
#define DEVICE_SELECT_CANDIDATES_H

#include "device/select/decision.h"
#include "device/select/learned.h"
#include "device/select/profile.h"

struct machine {
    struct inventory inventory;
    bool has_profile; /* `profile` has been read; start with false */
    bool has_learned; /* the same for `learned` */
    struct profile profile;
    struct learned learned;
};

/* Reads the profile, unless that has been done. */
struct rates machine_rates(struct machine *machine, const struct device *device);

/* Saves the rates that the chosen GPUs have shown, if they have shown any. They are idle. */
void machine_learn(struct machine *machine);

/* Completes an input whose cost and repeats are set. It loads no library, and for little work
 * it touches no file. */
void list_candidates(struct selection_input *input, struct machine *machine,
                     const struct work *work);

#endif
