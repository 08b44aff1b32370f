/* The automatic threshold of motion. */
#ifndef OP_MOTION_NOISE_H
#define OP_MOTION_NOISE_H

#include "kernels/motion/motion.h"
#include "op/motion/luma.h"

/* The level below which the differences of a job are noise. It depends on that job's images
 * alone, so it follows the light from frame to frame and needs no lead-in of its own. */
MUST_CHECK int motion_noise_level(const struct host *host, const struct motion_job *job,
                                  const struct luma *now, double *level);

#endif
