/* The clock and the pose of one camera relative to another, from nothing. */
#ifndef OP_CALIB_PAIR_H
#define OP_CALIB_PAIR_H

#include "base/pool.h"
#include "op/calib/sampling.h"

enum {
    PAIR_EFFORTS = 3
};

/* From the worst to the best. */
enum pair_outcome {
    PAIR_UNRELATED,
    PAIR_AMBIGUOUS, /* several offsets fit */
    PAIR_PLANAR,
    PAIR_PLAUSIBLE, /* one offset fits best, but a third camera must confirm it */
    PAIR_MATCHED
};

struct pair {
    /* The first keeps its clock, and its lens if it is placed. If they may match, the first is the
     * world's frame and the second lies 1 away. */
    struct model_camera cameras[2];

    enum pair_outcome outcome;
    double evidence; /* as in struct fit_quality */
};

/* Set the cameras first. Each effort, from 0, tries what those before it did not, and takes longer.
 */
MUST_CHECK int pair_match(struct pair *pair, unsigned effort, struct pool *pool);

/* Without points. */
struct model pair_model(struct model_camera cameras[2]);

#endif
