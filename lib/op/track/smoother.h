/* Smooths the rows of tracks, gives them velocities and fills their gaps, a bounded number of
 * frames behind its input. */
#ifndef OP_SMOOTHER_H
#define OP_SMOOTHER_H

#include "base/buffer.h"
#include "op/track/track_row.h"

/* Set the first, and leave the rest zero. */
struct smoother {
    unsigned dimensions;

    /* The caller appends struct track_row, in frame order. Times rise, or all are NaN. */
    struct buffer rows;

    bool started;
    double next_frame; /* the first that has not been released */
    struct buffer samples;
};

/* Appends to `out` the rows that are final, by frame and then by track, given that all before
 * `frame` has been added. INT64_MAX is the end. The values do not depend on when this is called. */
MUST_CHECK int smoother_release(struct smoother *smoother, int64_t frame, struct buffer *out);

void smoother_free(struct smoother *smoother);

#endif
