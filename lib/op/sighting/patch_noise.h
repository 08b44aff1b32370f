/* Tells the patches of objects from those of noise and compression. */
#ifndef OP_PATCH_NOISE_H
#define OP_PATCH_NOISE_H

#include "op/sighting/patches.h"

struct patch_noise {
    double level;   /* the image's threshold, or 0 if it is not known */
    double ceiling; /* how high the peak of a patch of noise may be */
};

/* For the patches of one image. `level` is its tag `noise`, or 0. */
struct patch_noise patch_noise_of(const struct patches *patches, double level);

/* From 0 to 1, that the patch is not noise. */
double patch_certainty(const struct patch *patch, struct patch_noise image_noise);

#endif
