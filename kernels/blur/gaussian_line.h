/* What the dense and the sparse blur share: the pass along the last axis. */
#ifndef KERNELS_BLUR_GAUSSIAN_LINE_H
#define KERNELS_BLUR_GAUSSIAN_LINE_H

#include "kernels/blur/convolve.h"
#include "kernels/blur/gaussian.h"

/* Blurs some positions of a line. `in` and `out` are at the first of them, and `in` has a radius of
 * samples on each side, which are zeros outside the line. `lines` has room for the taps. */
void gaussian_line(const struct gaussian *gaussian, convolve_kernel *convolve, const void **lines,
                   void *out, const void *in, struct span positions);

#endif
