/* ICC profiles. icc_open and icc_create load lcms2, or fail with the name of its package. */
#ifndef FORMAT_ICC_H
#define FORMAT_ICC_H

#include "format/color/color_space.h"
#include "kernels/color/srgb.h"

/* Whether the header and the tag table are sound, and are for grey, RGB or CMYK by 1, 3 or 4
 * `colors`. If not, it calls icc_ignore. */
bool icc_suits(const void *profile, size_t size, unsigned colors);

/* Whether a sound profile has curves, and each is stated as a gamma of 1. */
bool icc_is_linear(const void *profile);

/* Warns, unless the last warning was for the same profile. */
void icc_ignore(const void *profile, size_t size, const char *reason);

/* The pixels that a profile describes. CMYK is u8 or u16, and becomes RGB; the rest is u8 or f32.
 */
struct icc_pixels {
    enum dtype dtype;
    unsigned channels; /* with alpha */
    unsigned colors;   /* of the profile: 1, 3 or 4. Grey may be given as equal channels of RGB */
    bool is_inverted;  /* 0 is full ink, as in Adobe's JPEG */
};

/* The way from a profile to sRGB, with the perceptual intent. */
struct icc_link {
    enum {
        ICC_DAMAGED,
        ICC_TABLES, /* curves and a matrix: `tables` has been filled */
        ICC_LOOKUP, /* use icc_convert, and later icc_close */
    } kind;
    void *transform;
};

MUST_CHECK int icc_open(struct icc_link *link, struct srgb_tables *tables, const void *profile,
                        size_t size, const struct icc_pixels *pixels);

/* Any thread may call it. Alpha is copied. `out` may be `in`. */
void icc_convert(const struct icc_link *link, void *out, const void *in, size_t count);
void icc_close(const struct icc_link *link);

/* Sets the tag `icc` to a new profile of grey or RGB, in which light is the value to the power of
 * `gamma`. A gamma of 0 stands for the curve of sRGB. */
MUST_CHECK int icc_create(struct tags *tags, const struct primaries *primaries, double gamma,
                          bool is_gray);

#endif
