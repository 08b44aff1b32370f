/* The way between a colour space and sRGB: matrices, the light of HDR, and tone mapping. */
#ifndef FORMAT_COLORIMETRY_H
#define FORMAT_COLORIMETRY_H

#include "format/color/color_space.h"
#include "kernels/color/srgb.h"

struct matrix3 {
    double at[3][3];
};

/* For a space without a profile: fills in all but `is_linear`. */
void colorimetry_fill(struct srgb_tables *tables, const struct color_space *space);

/* For a profile: fills in the matrix and `encode`. `colorants` leads from linear RGB to XYZ under
 * D50. */
void colorimetry_fill_profile(struct srgb_tables *tables, const struct matrix3 *colorants);

/* Changes a colour of sRGB, from 0 to 1, into the values that show it in a space without a profile.
 * In HDR, white becomes the reference white. */
void colorimetry_from_srgb(const struct color_space *space, double rgb[3]);

#endif
