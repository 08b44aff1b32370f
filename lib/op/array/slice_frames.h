/* A step that takes records by their times and positions, and gives the frames that it takes the
 * sound of their range. See steps.h for how steps behave. */
#ifndef OP_SLICE_FRAMES_H
#define OP_SLICE_FRAMES_H

#include "format/video/frame_selection.h"
#include "stream/source.h"

/* The step reads this as it goes. Positions count the records that the times leave. */
struct frame_slice {
    struct time_range times;
    struct position_range positions;
    uint64_t position;      /* of the next record; a reader that leaves some out advances it */
    bool requires_first;    /* it is an error if there is no record at positions.first */
    bool stops_by_position; /* the input is left unread after the last position */
    bool stops_by_time;     /* or after the first record at or past the end time */
};

/* Borrows `slice`. */
MUST_CHECK struct source *slice_frames(struct source *in, struct frame_slice *slice);

#endif
