/* Images at another size. */
#ifndef OP_SCALE_SCALE_H
#define OP_SCALE_SCALE_H

#include "format/image/shrink.h"
#include "op/image/image_filter.h"
#include "op/scale/geometry.h"

/* Neighbouring strips both filter the input rows between them. With fewer rows than this in a
 * strip, that would be much of the work. */
enum {
    SCALE_LEAST_ROWS = 24
};

/* Both borrow the options. The filter passes on what a decoder has scaled at that request. */
MUST_CHECK struct image_filter *scale_new(struct engine *engine, struct scale_options *options);
struct shrink_request scale_shrink_request(struct engine *engine,
                                           const struct scale_options *options);

#endif
