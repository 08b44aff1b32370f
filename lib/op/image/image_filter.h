/* The shared driver of operations that turn each picture into another.
 *
 * Results are cut into strips of rows, and one pipeline carries the strips of consecutive records.
 * So a large picture spreads over the threads, small ones run side by side, and reading, computing
 * and writing overlap throughout. The operation says what a result looks like and computes rows. */
#ifndef OP_IMAGE_FILTER_H
#define OP_IMAGE_FILTER_H

#include "device/engine.h"
#include "kernels/color/colormap.h"
#include "kernels/common/span.h"
#include "stream/image.h"
#include "stream/sink.h"

struct picture {
    struct image in;
    struct image out;
    struct record result; /* begins as a copy of the input's record */

    /* Both cost a pass over the input, which leaves its least and greatest finite sample in
     * `limits`. Of pictures that need inspection, only the first gets that pass, and is shown to
     * `inspect`. */
    bool needs_limits;
    bool needs_inspection;
    struct limits limits;
};

/* An operation's plan has this as its first member. It serves all pictures with its two images. */
struct picture_plan {
    struct work work; /* of one picture */
    struct choice choice;

    /* The first `passes` planes of the result are made one after another, each in strips of this
     * many rows. Any further planes are made along with the first. */
    unsigned passes;
    size_t strip_rows[IMAGE_MAX_PLANES];
};

struct strip {
    const struct picture *picture;
    const struct picture_plan *plan;
    unsigned pass;
    struct span rows;
    const void *in[IMAGE_MAX_PLANES]; /* whole planes, of which only the reach may be read */
    void *out[IMAGE_MAX_PLANES];      /* the planes that this pass makes, at the first row */
};

/* All but `compute` are called one at a time. */
struct picture_ops {
    /* Sets `out` and the result for `in`, or refuses. It may change what `in` is taken to be. */
    int (*describe)(void *context, struct picture *picture);

    /* Warns if the limits suggest that the samples are not what they are taken for. */
    void (*inspect)(const struct picture *picture);

    struct picture_plan *(*plan)(void *context, struct engine *engine,
                                 const struct picture *picture);
    void (*free_plan)(struct picture_plan *plan);

    /* The rows of an input plane that a strip reads, which never move up from strip to strip. */
    struct span (*reach)(const struct strip *strip, unsigned plane);
    int (*compute)(const struct strip *strip, unsigned queue);
};

struct pictures;

/* Borrows all three. */
MUST_CHECK struct pictures *pictures_new(const struct picture_ops *ops, void *context,
                                         struct engine *engine);
void pictures_free(struct pictures *pictures);

/* Does the current record and those that follow it, up to a mark or the end, which `in` will give
 * again. */
MUST_CHECK int pictures_run(struct pictures *pictures, struct source *in, struct sink *out);

/* How many rows make strips of about `job_size` bytes, all much alike, out of `rows` that have
 * `size` bytes in all. */
size_t picture_strip_rows(size_t rows, size_t size, size_t job_size, size_t least);

#endif
