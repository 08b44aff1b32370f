/* Transforms of packed pixels to sRGB. Recent ones are kept, because the images of a job mostly
 * have a few profiles between them. Any thread may call these. */
#ifndef FORMAT_SRGB_TRANSFORM_H
#define FORMAT_SRGB_TRANSFORM_H

#include "format/color/icc.h"

struct srgb_transform;

/* Gives NULL if the values are to stay as they are: the space is sRGB, or has a profile that is
 * within 1/255 of it, or one that is damaged, for which it warns. */
MUST_CHECK int srgb_transform_open(struct srgb_transform **transform,
                                   const struct color_space *space,
                                   const struct icc_pixels *pixels);
void srgb_transform_close(struct srgb_transform *transform);

/* `count` is below 2^32. `out` may be `in`. */
void srgb_transform_run(const struct srgb_transform *transform, enum isa isa, void *out,
                        const void *in, size_t count);

#endif
