/* How well the cameras agree with each other, and whether their labels mean the same objects. */
#ifndef OP_AGREEMENT_H
#define OP_AGREEMENT_H

#include "op/triangulate/samples.h"

/* Sets the noise and the tolerance of each view. Fails if no two cameras see anything at one
 * instant, or if no two agree. */
MUST_CHECK int agreement_measure(struct samples *samples, bool *labels_fit);

#endif
