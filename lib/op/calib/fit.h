/* Association and adjustment in turn, and measures of the result. */
#ifndef OP_CALIB_FIT_H
#define OP_CALIB_FIT_H

#include "op/calib/sampling.h"

/* In units: the narrowest gate. Real lenses and detectors are off by nearly this much in places. */
#define LEAST_GATE 4.0

/* One round of each. */
MUST_CHECK int fit_once(struct model *model, struct sampling sampling, double gate);

/* Halves the gate in each round, down to the least. */
MUST_CHECK int fit_narrowing(struct model *model, struct sampling sampling, double gate);

/* A gate that holds nearly all true matches of a model that has been fitted. */
double fit_gate(const struct model *model);

/* What one camera saw in a block. */
struct block_coverage {
    double motion; /* the speed of its fastest object, or 0 unless another camera saw one too */
    bool matched;  /* it has a part in a point of the model, within the model's gate */
};

/* One for each block. Free it. */
MUST_CHECK struct block_coverage *fit_coverage(const struct model *model, struct sampling sampling,
                                               size_t camera);

/* The share of the motion in some blocks that is matched; 0 if there is none. */
double coverage_share(const struct block_coverage *blocks, size_t count);

/* How well one camera fits the others. */
struct fit_quality {
    double share; /* of its motion in all blocks */

    /* The logarithm of how unlikely so close a fit is by chance, less for a small share. Each turn
     * of a path adds to it, but neither a long line nor a long rest does. */
    double evidence;

    bool is_proved; /* that is more than chance gives, with the parameters that are free */
};

MUST_CHECK int fit_judge(const struct model *model, struct sampling sampling, size_t camera,
                         struct fit_quality *quality);

#endif
