/* The connected parts of a motion image, for code that changes them. */
#ifndef OP_MOTION_BLOBS_H
#define OP_MOTION_BLOBS_H

#include "base/cpu.h"
#include "base/dtype.h"
#include "stream/runs.h"
#include "stream/spans.h"

struct blob {
    size_t low[2];  /* x and y */
    size_t high[2]; /* one past the last */
    size_t pixels;
    double mass; /* the sum of their values */
    float peak;
    size_t peak_at[2];
};

/* All zero is ready for use. It keeps its memory. */
struct blobs {
    struct spans image;
    struct buffer labels; /* of size_t: the blob of each span */
    struct buffer found;  /* of struct blob */
};

static inline size_t blobs_count(const struct blobs *blobs)
{
    return blobs->found.size / sizeof(struct blob);
}

static inline const struct blob *blobs_table(const struct blobs *blobs)
{
    return (const void *)blobs->found.data;
}

static inline size_t blobs_label(const struct blobs *blobs, size_t span)
{
    return ((const size_t *)(const void *)blobs->labels.data)[span];
}

MUST_CHECK int blobs_find(struct blobs *blobs, const struct runs *image, size_t width,
                          enum dtype dtype, enum isa isa);
void blobs_free(struct blobs *blobs);

/* Appends to an image those of the values, from pixel `offset` on, that exceed `least`. They are
 * rounded and clipped to its type. */
MUST_CHECK int runs_append_above(struct runs *image, enum dtype dtype, uint64_t offset,
                                 const float *values, size_t count, float least);

#endif
