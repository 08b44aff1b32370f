/* An open file of a format that can hold several images: pages, or the frames of an animation. */
#ifndef FORMAT_PAGES_H
#define FORMAT_PAGES_H

#include "format/image/bitmap.h"

struct pages;

struct pages_ops {
    /* Decodes the next image. Once `has_more` is false, the input stands behind the file. Bands
     * that are neither colour nor alpha get a pixfmt without a name, which lives in `pages`. */
    int (*read)(struct pages *pages, struct bitmap *bitmap);

    /* Instead of `read`: counts the images without decoding them, and moves behind the file. */
    int (*count)(struct pages *pages, uint64_t *count);

    /* Frees the implementation. */
    void (*free)(struct pages *pages);
};

/* An implementation has this as its first member, and `read` sets it. */
struct pages {
    const struct pages_ops *ops;
    bool has_more;
    int64_t duration; /* of a frame, in nanoseconds; 0 for a page */
};

static inline void pages_free(struct pages *pages)
{
    if (pages)
        pages->ops->free(pages);
}

#endif
