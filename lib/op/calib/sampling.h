/* The instants at which a model has its points: even steps of the rig's clock, in blocks.
 * Long footage is thinned by leaving out whole blocks, so short tracks still have some. */
#ifndef OP_CALIB_SAMPLING_H
#define OP_CALIB_SAMPLING_H

#include "op/calib/model.h"

enum {
    BLOCK_INSTANTS = 6
};

struct time_span {
    double from;
    double to;
};

#define ALL_TIME ((struct time_span){-INFINITY, INFINITY})

struct sampling {
    double start;
    double step;
    size_t blocks;
    size_t stride; /* from the start of one block to the next, in blocks */
};

/* The part of a span in which at least two placed cameras run. */
struct time_span shared_span(const struct model *model, struct time_span span);

/* Of that part, in steps of so many frames of the slowest camera. */
struct sampling sampling_of(const struct model *model, struct time_span span, double frames,
                            size_t most_blocks);

static inline double sampling_time(const struct sampling *sampling, size_t block, unsigned instant)
{
    return sampling->start +
           (double)(block * sampling->stride * BLOCK_INSTANTS + instant) * sampling->step;
}

/* The block of an instant. */
static inline size_t sampling_block(const struct sampling *sampling, double time)
{
    return (size_t)llround((time - sampling->start) / sampling->step) /
           (sampling->stride * BLOCK_INSTANTS);
}

#endif
