/* The moving things in one motion image. */
#ifndef OP_PATCHES_H
#define OP_PATCHES_H

#include "stream/spans.h"

struct patch {
    double center[2];
    double radius; /* from there to its farthest pixel */
    double pixels;
    double mass; /* the sum of their values */
    double peak;
};

/* All zero is ready for use. */
struct patches {
    struct buffer found; /* of struct patch: the heaviest, if there are very many */
    struct buffer
        fragments;       /* of struct patch: small pieces of those that stand clear of the rest */
    struct buffer peaks; /* of double: that of every piece of any patch */
    double least;        /* the least value in the image */

    /* The rest belongs to patches.c. */
    struct buffer labels;
    struct buffer blobs;
    struct spans cores;
};

MUST_CHECK int patches_find(struct patches *patches, const struct spans *image);
void patches_free(struct patches *patches);

#endif
