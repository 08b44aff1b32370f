/* Motion images from the frames of any number of cameras: see vmotion(1). */
#ifndef OP_MOTION_H
#define OP_MOTION_H

#include "device/engine.h"
#include "io/named_cameras.h"
#include "kernels/motion/motion.h"
#include "op/motion/motion_image.h"
#include "stream/sink.h"

#define MOTION_AUTO_THRESHOLD (-1.0)

enum {
    MOTION_MAX_WINDOW = 4096
};

struct motion_mask {
    char *camera;
    const char *path; /* an operand */
};

struct motion_options {
    enum motion_mode mode;
    double threshold;
    uint64_t window; /* the frames that a background spans, or 0 for the default */
    const struct named_cameras *cameras; /* for their offsets, or their rig's clocks */
    const struct motion_mask *masks;     /* of two for one camera, the later counts */
    size_t mask_count;

    /* Bodies are compared with the background too, not with the nearest frames. */
    bool whole_bodies;

    /* The input is of motion already, and is only put on the common clock, as f32. */
    bool only_retimes;
};

/* Where results go. An image lasts until `take` returns. */
struct motion_output {
    int (*take)(void *context, const struct motion_image *image);
    void *context;
};

struct motion_output motion_output_to(struct sink *sink);

struct motion;

/* Reads the masks. Borrows the engine and what the options point to. */
MUST_CHECK struct motion *motion_new(struct engine *engine, const struct motion_options *options);
void motion_free(struct motion *motion);

/* Uses up the lead-in that the work needs, or refuses a shard with too little. */
MUST_CHECK int motion_mark(struct motion *motion, struct shard *shard);

/* Takes the current record of `in` as its camera's next frame. */
MUST_CHECK int motion_frame(struct motion *motion, struct source *in,
                            const struct motion_output *out);

/* Ends a shard, or the input if `shard` is NULL, and forgets every camera. */
MUST_CHECK int motion_flush(struct motion *motion, const struct shard *shard,
                            const struct motion_output *out);

#endif
