/* Motion with automatic thresholds: see "Noise" in vmotion(1).
 *
 * A sample of the image gives the thresholds, and shows where large bodies are. The device compares
 * the rest, whose blobs are then tested one by one. The host compares the bodies. */
#ifndef OP_MOTION_AUTO_MOTION_H
#define OP_MOTION_AUTO_MOTION_H

#include "op/motion/blobs.h"
#include "op/motion/motion_noise.h"
#include "op/motion/operation.h"

struct auto_motion_input {
    const struct host *host;
    struct op_plan *plan;
    const struct luma *now;
    double level;                 /* as in struct blob_source */
    bool is_brief;                /* likewise */
    struct motion_job for_bodies; /* without thresholds */
    bool whole_bodies;            /* as in struct motion_options */
};

/* All zero is ready for use. It keeps its memory. */
struct auto_motion {
    struct noise_map map;
    bool in_body[NOISE_MOST_CELLS][NOISE_MOST_CELLS];
    struct buffer outside; /* the thresholds, too high for any pixel of a body */
    struct blobs blobs;
    struct buffer evidence;
    struct runs objects;
    struct runs bodies[NOISE_MOST_CELLS]; /* by row of cells */
};

/* Does the request, and leaves the lowest threshold in its job. */
MUST_CHECK int auto_motion_run(struct auto_motion *work, struct auto_motion_input *input,
                               struct motion_request *request);

void auto_motion_free(struct auto_motion *work);

#endif
