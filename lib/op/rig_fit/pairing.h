/* Pairs footage with the cameras of a rig that does not have its names: by the numbers in the
 * names, or else by geometry. Until that is decided, the images wait in a temporary file. */
#ifndef OP_PAIRING_H
#define OP_PAIRING_H

#include "op/voxel/frame_set.h"

struct pairing;

/* Borrows the rig and the host of `set`, which has no inputs yet, and gives it them in the end. */
MUST_CHECK struct pairing *pairing_new(struct frame_set *set, void (*note)(const char *text));
void pairing_free(struct pairing *pairing);

/* Takes the current record of `in`. */
MUST_CHECK int pairing_add(struct pairing *pairing, struct source *in);

/* Decides with what has come, or fails. */
MUST_CHECK int pairing_finish(struct pairing *pairing);

bool pairing_is_decided(const struct pairing *pairing);

/* Calls `take` for each record that has been added. */
MUST_CHECK int pairing_replay(struct pairing *pairing,
                              int (*take)(void *context, struct source *in), void *context);

#endif
