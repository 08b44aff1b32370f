/* A step that picks records by their indices in the stream. See steps.h for how steps behave. */
#ifndef OP_STEP_PICK_H
#define OP_STEP_PICK_H

#include "op/array/subscript.h"
#include "stream/source.h"

/* `choice` is a slice or an index. If it `may_stop`, the step ends once it has given the last of
 * them, and leaves the rest unread. */
MUST_CHECK struct source *step_pick(struct source *in, const struct subscript *choice,
                                    bool may_stop);

#endif
