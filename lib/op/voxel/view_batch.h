/* Copies of the views of several frames, for one job. */
#ifndef OP_VIEW_BATCH_H
#define OP_VIEW_BATCH_H

#include "op/voxel/job.h"

/* All zero is empty. */
struct view_batch {
    size_t count;
    struct view views[RIG_MAX_CAMERAS];
    struct spans images[RIG_MAX_CAMERAS]; /* their data lies end to end in the two below */
    struct buffer tables;
    struct buffer values;
};

/* Whether a job can take so many more views, and the batch is not yet large. */
bool view_batch_has_room(const struct view_batch *batch, size_t views);

MUST_CHECK int view_batch_add(struct view_batch *batch, const struct view *views, size_t count);

/* Empties the batch. Its views last until the next add. */
const struct view *view_batch_take(struct view_batch *batch, size_t *count);

void view_batch_free(struct view_batch *batch);

#endif
