/* Colour as the code points of ITU-T H.273, which PNG, HEIF, JPEG XL and Y4M store. */
#ifndef FORMAT_CICP_H
#define FORMAT_CICP_H

#include "stream/tags.h"

enum {
    CICP_PRIMARIES_SRGB = 1,
    CICP_TRANSFER_SRGB = 13
};

/* 0 is not stated. */
struct cicp {
    unsigned primaries;
    unsigned transfer;
};

/* Whether both are codes that have a name. */
bool cicp_is_known(struct cicp cicp);

/* Sets the tags `primaries` and `transfer`, each if its code has a name. */
MUST_CHECK int cicp_set_tags(struct cicp cicp, struct tags *tags);

/* The codes of those tags. One that is absent or has no code is taken from `otherwise`. */
struct cicp cicp_of_tags(const struct tags *tags, struct cicp otherwise);

/* For a still, whose sRGB needs no tags. */
MUST_CHECK int cicp_to_tags(struct cicp cicp, struct tags *tags);

/* Returns false for sRGB and if there is a profile, which overrides those tags. */
bool cicp_from_tags(const struct tags *tags, struct cicp *cicp);

#endif
