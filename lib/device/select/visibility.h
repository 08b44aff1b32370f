/* Which cards this process may use, by CUDA_VISIBLE_DEVICES and Slurm's allocation. */
#ifndef DEVICE_SELECT_VISIBILITY_H
#define DEVICE_SELECT_VISIBILITY_H

#include "device/backend.h"

/* Why none of the `cards` that a backend finds may be used, or NULL. NVIDIA's have a variable of
 * their own. With `cards` 1 it says whether any can be. Loads nothing. */
const char *visibility_why_none(bool of_nvidia, size_t cards);

/* For a backend whose driver ignores CUDA_VISIBLE_DEVICES: whether that leaves one of the `cards`
 * NVIDIA cards visible. May load CUDA's driver, as only that knows how it numbers them. */
bool visibility_has_nvidia(const unsigned char uuid[16], size_t cards);

#endif
