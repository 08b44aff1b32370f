/* What the files of the blur share. */
#ifndef OP_BLUR_STATE_H
#define OP_BLUR_STATE_H

#include "op/blur/blur.h"
#include "op/blur/operation.h"
#include "stream/runs.h"

struct blur_slot {
    struct span planes;
    struct buffer result;
    struct buffer converted;
    struct tiles tiles;
    struct runs runs;
};

struct blur_plan {
    struct gaussian gaussian;
    struct op_plan *plan; /* NULL if there is none */
};

struct blur {
    struct engine *engine;
    double sigma;
    struct choice choice;
    struct blur_plan plans[2]; /* the second is for chroma */
    struct blur_slot *slots;
    size_t slot_count;
    struct record result;
    struct block block;
    struct buffer ring;      /* the planes of a dense input that jobs still need */
    struct buffer converted; /* the values of one piece of a sparse input */
    struct tiles tiles;      /* of a sparse input, as `ring` */
};

/* One array: a grid, a packed image, or one plane of a planar one. */
struct blur_part {
    struct blur *blur;
    struct source *in;
    struct sink *out;
    struct op_plan *plan;
    const struct gaussian *gaussian;
    enum isa isa;
    bool has_alpha; /* the last channel is alpha */
};

/* These read the part from `in` and write its result to `out`, where the record has begun. */
MUST_CHECK int blur_dense(const struct blur_part *part);
MUST_CHECK int blur_sparse(const struct blur_part *part);

#endif
