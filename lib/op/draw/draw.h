/* Draws a table of positions or tracks over the frames of any number of cameras: see vdraw(1). */
#ifndef OP_DRAW_H
#define OP_DRAW_H

#include "camera/rig.h"
#include "op/draw/points.h"

/* The drawer borrows all that this points to. */
struct draw_options {
    const struct points *points;
    const struct rig *rig;    /* for points in the world */
    const struct rig *clocks; /* the rig, if it has clocks and they are used */
    bool is_retimed;          /* the frames' times have been moved to its clock, or by offsets */
    uint64_t trail;           /* in frames */
    bool mosaic;
    bool needs_yuv; /* the output takes no RGB */
    const struct background *background;
    struct pool *pool;
};

struct drawer;

MUST_CHECK struct drawer *drawer_new(const struct draw_options *options);
void drawer_free(struct drawer *drawer);

/* Tells of a camera before its first frame. A mosaic has the cameras in this order, and then those
 * that only the frames name. */
MUST_CHECK int drawer_expect(struct drawer *drawer, const char *camera);

/* Likewise of the fastest camera's `rate`, which a mosaic has even before that camera starts. */
MUST_CHECK int drawer_expect_rate(struct drawer *drawer, const int64_t rate[2]);

/* Takes the current record of `in`. For a mosaic, frames must come in the order of their numbers.
 */
MUST_CHECK int drawer_frame(struct drawer *drawer, struct source *in, struct sink *out);

/* Ends a shard, or the input if `shard` is NULL. That writes the last frame of a mosaic, and warns
 * of cameras in which nothing was drawn. */
MUST_CHECK int drawer_flush(struct drawer *drawer, const struct shard *shard, struct sink *out);

#endif
