/* Checks samples of a GPU's voxels, for both methods. */
#ifndef OP_VOXEL_CHECK_H
#define OP_VOXEL_CHECK_H

#include "device/operation.h"

extern const struct implementation voxel_check;

#endif
