/* What a backend provides for motion between pictures. kernels/motion/motion.h defines the result.
 *
 * A job brings all its pictures, so any plan can do any job. Its serial numbers let a plan keep
 * copies on its device: among the jobs of one plan, pictures with the same number are the same, and
 * so are masks. Numbering a camera's frames 1, 2, 3 and so on makes the best use of those copies.
 */
#ifndef OP_MOTION_OPERATION_H
#define OP_MOTION_OPERATION_H

#include "device/backend.h"
#include "kernels/motion/motion.h"
#include "stream/block.h"
#include "stream/runs.h"

struct motion_problem {
    enum motion_mode mode;
    enum dtype dtype;
    size_t pixels;
    size_t depth; /* how many frames before its newest a job may reach; 0 is the mode's least */
};

/* A backend's plan has this as its first member. It serves one camera. */
struct motion_plan {
    struct device *device;
    struct motion_problem problem;
};

struct motion_functions {
    struct offer offer;
    struct motion_plan *(*create)(struct device *device, const struct motion_problem *problem);
    void (*destroy)(struct motion_plan *plan);

    /* Replaces `motion` with the blocks of a whole picture that hold any. Uses the whole device.
     * Meanwhile it releases `spent`: to unmap a picture takes a third as long as to compare two. */
    int (*run)(struct motion_plan *plan, const struct motion_job *job, struct block *spent,
               struct runs *motion);
};

extern const struct motion_functions ref_motion;
extern const struct motion_functions cpu_motion;
extern const struct motion_functions gpu_motion;

#endif
