/* The shared driver of operations that turn each image into another.
 *
 * Results are cut into strips of rows, and one pipeline carries the strips of consecutive records.
 * So a large image spreads over the threads, small ones run side by side, and reading, computing
 * and writing overlap throughout. The operation says what a result looks like and computes rows. */
#ifndef OP_IMAGE_FILTER_H
#define OP_IMAGE_FILTER_H

#include "device/engine.h"
#include "kernels/color/colormap.h"
#include "kernels/common/span.h"
#include "stream/image.h"
#include "stream/sink.h"

struct image_pair {
    struct image in;
    struct image out;
    struct record result;       /* begins as a copy of the input's record */
    const struct tags *in_tags; /* only for `describe`, `plan` and `serves` */

    /* Costs a pass over the input, which leaves its least and greatest finite sample in `limits`.
     */
    bool needs_limits;
    struct limits limits;
};

/* An operation's plan has this as its first member. It serves pairs of the same layouts. */
struct image_plan {
    struct work work; /* of one image */
    struct choice choice;

    /* The first `passes` planes of the result are made one after another, each in strips of this
     * many rows. Any further planes are made along with the first. */
    unsigned passes;
    size_t strip_rows[IMAGE_MAX_PLANES];
};

struct strip {
    const struct image_pair *pair;
    const struct image_plan *plan;
    unsigned pass;
    struct span rows;
    const void *in[IMAGE_MAX_PLANES]; /* whole planes, of which only the reach may be read */
    void *out[IMAGE_MAX_PLANES];      /* the planes that this pass makes, at the first row */
};

/* All but `compute` are called one at a time. */
struct image_filter_ops {
    /* Sets `out` and the result for `in`, or refuses. It may change what `in` is taken to be. */
    int (*describe)(void *context, struct image_pair *pair);

    struct image_plan *(*plan)(void *context, struct engine *engine, const struct image_pair *pair);
    void (*free_plan)(struct image_plan *plan);

    /* The rows of an input plane that a strip reads, which never move up from strip to strip. */
    struct span (*reach)(const struct strip *strip, unsigned plane);
    int (*compute)(const struct strip *strip, unsigned queue);

    /* Optional: whether a plan for the same layouts also suits this pair's tags. */
    bool (*serves)(void *context, const struct image_plan *plan, const struct image_pair *pair);
};

struct image_filter;

/* Borrows all three. */
MUST_CHECK struct image_filter *image_filter_new(const struct image_filter_ops *ops, void *context,
                                                 struct engine *engine);
void image_filter_free(struct image_filter *filter);

/* Does the current record and those that follow it, up to a mark or the end, which `in` will give
 * again. */
MUST_CHECK int image_filter_run(struct image_filter *filter, struct source *in, struct sink *out);

/* How many rows make strips of about `job_size` bytes, all much alike, out of `rows` that have
 * `size` bytes in all. */
size_t image_strip_rows(size_t rows, size_t size, size_t job_size, size_t least);

#endif
