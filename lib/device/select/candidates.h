/* Puts a piece of work to the selector, with all that is known of the machine so far. */
#ifndef DEVICE_SELECT_CANDIDATES_H
#define DEVICE_SELECT_CANDIDATES_H

#include "device/select/decision.h"
#include "device/select/profile.h"

struct knowledge {
    struct inventory inventory;
    bool has_profile; /* it has been read */
    struct profile profile;
};

/* Where a candidate comes from. */
struct origin {
    const struct offer *offer;
    struct device_entry *entry; /* NULL for a GPU that is only presumed or remembered */
};

/* Borrows the policy. Reads no file and loads nothing. */
MUST_CHECK struct knowledge *knowledge_new(const struct policy *policy, struct host host);
void knowledge_free(struct knowledge *knowledge);

/* Reads the profile, unless that has been done. */
struct rates knowledge_rates(struct knowledge *knowledge, const struct device *device);

/* Completes a question that has its workload and repeats. It loads no library, and for little work
 * it touches no file. */
void question_pose(struct question *question, struct origin origins[INVENTORY_MAX_ENTRIES],
                   struct knowledge *knowledge, const struct work *work);

#endif
