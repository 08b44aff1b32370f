/* Images at another size. */
#ifndef OP_SCALE_SCALE_H
#define OP_SCALE_SCALE_H

#include "kernels/scale/resample.h"
#include "op/image/image_filter.h"

/* Neighbouring strips both filter the input rows between them. With fewer rows than this in a
 * strip, that would be much of the work. */
enum {
    SCALE_LEAST_ROWS = 24
};

struct extent {
    uint64_t width;
    uint64_t height;
};

/* Exactly one of the first four is not 0. */
struct scale_options {
    struct extent size; /* a side of 0 follows from the other */
    struct extent fit;  /* a side of 0 has no limit */
    struct extent fill;
    double factor;
    enum filter filter;
};

/* Reads "640x480", "640x" or "x480". Failure is a usage error. */
MUST_CHECK int extent_parse(const char *text, struct extent *extent);

/* Borrows the options. */
MUST_CHECK struct image_filter *scale_new(struct engine *engine, struct scale_options *options);

#endif
