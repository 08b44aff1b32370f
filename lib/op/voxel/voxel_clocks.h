/* Sees to it that vvoxel's images are on the clock of its rig, once. */
#ifndef OP_VOXEL_CLOCKS_H
#define OP_VOXEL_CLOCKS_H

#include "op/motion/motion.h"

/* All zero is for a rig without clocks. */
struct voxel_clocks {
    struct named_cameras cameras;
    struct motion *retimer;
    bool has_begun;
    bool is_retiming; /* the images come with their cameras' own times */
};

/* Borrows the rig and the engine. Free the clocks even after a failure. */
MUST_CHECK int voxel_clocks_start(struct voxel_clocks *clocks, const struct rig *rig,
                                  struct engine *engine);

/* Checks the current record of `in`. If `is_retiming` is then set, it must go through `retimer`. */
MUST_CHECK int voxel_clocks_check(struct voxel_clocks *clocks, const struct source *in);

void voxel_clocks_free(struct voxel_clocks *clocks);

#endif
