/* Motion between images. A plan serves one camera.
 * kernels/motion/motion.h defines the result.
 *
 * A job brings all its images, so any plan can do any job. Its serial numbers let a plan keep
 * copies on its device: among the jobs of one plan, images with the same number are the same, and
 * so are masks. Numbering a camera's frames 1, 2, 3 and so on makes the best use of those copies.
 */
#ifndef OP_MOTION_OPERATION_H
#define OP_MOTION_OPERATION_H

#include "device/operation.h"
#include "kernels/motion/motion.h"
#include "op/bench/case.h"
#include "stream/block.h"
#include "stream/runs.h"

struct motion_problem {
    enum motion_mode mode;
    enum dtype dtype;
    size_t pixels;
    size_t depth; /* how many frames before its newest a job may reach; 0 is the mode's least */
};

/* A job. It uses the whole device. */
struct motion_request {
    struct motion_job frames;

    /* Is released meanwhile, because unmapping an image takes a third as long as comparing two. */
    struct block *spent;

    struct runs *motion; /* is replaced by the blocks of the image that hold any motion */
};

/* `kept` is of `count` pixels of `size` bytes from `first` on. */
MUST_CHECK int motion_append_blocks(struct runs *runs, const struct motion_blocks *kept,
                                    size_t first, size_t count, size_t size);

extern const struct operation motion_operation;

/* The parts of the descriptor. */
extern const struct implementation motion_ref;
extern const struct implementation motion_cpu;
extern const struct implementation motion_gpu;
extern const struct implementation motion_check;
extern const struct bench_case motion_benchmarks[];

#endif
