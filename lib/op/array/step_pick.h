/* A step for a choice of records that counts from the end of the stream, or runs backward. See
 * steps.h for how steps behave. */
#ifndef OP_STEP_PICK_H
#define OP_STEP_PICK_H

#include "format/video/frame_selection.h"
#include "op/array/subscript.h"
#include "stream/source.h"

enum {
    /* Records before the first one chosen, whose sound may reach into it. */
    PICK_LEAD = 16
};

/* `choice` is a slice or an index. If it runs backward, the step gives just those records, without
 * sound. Otherwise it gives all of their range and up to PICK_LEAD before it, and by then has set
 * `rest` to which of these are chosen. */
MUST_CHECK struct source *step_pick(struct source *in, const struct subscript *choice,
                                    struct position_range *rest);

#endif
