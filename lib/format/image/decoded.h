/* Steps that several decoders take after their pixels are in a bitmap. */
#ifndef FORMAT_DECODED_H
#define FORMAT_DECODED_H

#include "format/image/bitmap.h"

/* Sets the tag `icc`, unless the size is 0. A profile that is damaged or does not suit the image is
 * ignored, with a warning. */
MUST_CHECK int decoded_set_profile(struct bitmap *bitmap, const void *profile, size_t size);

/* Sets the tag `aspect` from the pixels per unit of length, unless they are square or unknown. Call
 * it once the image is upright, with the EXIF orientation that was undone. */
MUST_CHECK int decoded_set_density(struct bitmap *bitmap, double across, double down,
                                   uint32_t orientation);

/* Make RGB of RGBA of u8: always, or only if the image has an alpha of this value throughout. */
void decoded_drop_alpha(struct bitmap *bitmap);
void decoded_drop_alpha_if(struct bitmap *bitmap, uint8_t value);

/* Divides colours by the alpha in the last channel. The type must be u8, u16 or f32. */
void decoded_unpremultiply(struct bitmap *bitmap);

#endif
