/* From many pixels to their normalised points: lens_unproject, many times as fast. */
#ifndef KERNELS_COMMON_UNPROJECT_H
#define KERNELS_COMMON_UNPROJECT_H

#include "kernels/common/lens.h"

/* In place, for up to LENS_BATCH pixels. Both become NaN for a pixel that cannot be undistorted.
 * No result depends on the other pixels. */
void unproject(const struct lens *lens, double *x, double *y, size_t count);

#endif
