/* What the values of an image stand for, by its tags. See "Images" in tsr(5). */
#ifndef FORMAT_COLOR_SPACE_H
#define FORMAT_COLOR_SPACE_H

#include "stream/image.h"

/* The white of sRGB in an HDR signal, in cd/m^2: ITU-R BT.2408. */
#define REFERENCE_WHITE 203.0

/* CIE x and y of red, green, blue and white. */
struct primaries {
    double xy[4][2];
};

extern const struct primaries srgb_primaries;
extern const struct primaries bt2020_primaries;

enum transfer {
    TRANSFER_SRGB, /* and those of ordinary video, which viewers show unchanged */
    TRANSFER_LINEAR,
    TRANSFER_LOG100,
    TRANSFER_LOG316,
    TRANSFER_CINEMA,
    TRANSFER_PQ,
    TRANSFER_HLG,
};

/* It points into the tags that it was read from. */
struct color_space {
    const void *icc; /* or NULL; if set, the rest is that of sRGB, but may be linear */
    size_t icc_size;
    const struct primaries *primaries;
    enum transfer transfer;
    double peak;         /* in cd/m^2, of HDR and of linear floats that state one; or 0 */
    const char *unknown; /* a name in the tags that this release does not know, or NULL */
};

/* A profile that is damaged or does not suit the image is ignored, with a warning. */
struct color_space color_space_of(const struct image *image, const struct tags *tags);

/* Whether the values are shown unchanged. */
bool color_space_is_srgb(const struct color_space *space);

/* Whether the transfer is PQ or HLG. */
bool color_space_is_hdr(const struct color_space *space);
bool color_tags_are_hdr(const struct tags *tags);

/* Differs between spaces that convert differently. */
uint64_t color_space_hash(const struct color_space *space);

/* Linear light for a value from 0 to 1, and back. Light goes up to 1 too: for PQ that is
 * 10,000 cd/m^2, and for HLG it is the scene's. */
double transfer_decode(enum transfer transfer, double value);
double transfer_encode(enum transfer transfer, double light);

#endif
