/* The distortion that goes with DLT coefficients. They describe undistorted pixels, and Argus and
 * easyWand keep the lenses in a profile, with a row for each camera. */
#ifndef CAMERA_DLT_PROFILE_H
#define CAMERA_DLT_PROFILE_H

#include "camera/reader.h"

/* Gives the cameras the lenses of the profile beside `file`, and the sizes if it has them. Their
 * pixels must still be those of the coefficients. Returns 1, or 0 if there is no profile. */
MUST_CHECK int dlt_profile_apply(const struct rig_file *file, struct camera *cameras, size_t count);

#endif
