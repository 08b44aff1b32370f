/* A grid for each frame of a rig's cameras: see vvoxel(1). */
#ifndef OP_VOXEL_H
#define OP_VOXEL_H

#include "device/engine.h"
#include "op/voxel/grid_choice.h"
#include "stream/sink.h"

enum voxel_method {
    VOXEL_VIEWS,
    VOXEL_RAYS
};

struct voxel_options {
    const char *rig;      /* its path */
    const char *encoding; /* of that file, or NULL for UTF-8 */
    struct grid_request grid;
    enum voxel_method method;
    bool accumulate;

    /* For views. */
    uint64_t min_views; /* 0 chooses */
    double slack;       /* a negative one chooses */

    /* For rays. */
    double min_value;
    double attenuation;

    void (*note)(const char *text); /* is told what has been chosen */
};

struct voxelizer;

/* Loads the rig and chooses the grid. Borrows the engine. */
MUST_CHECK struct voxelizer *voxelizer_new(struct engine *engine,
                                           const struct voxel_options *options);
void voxelizer_free(struct voxelizer *voxelizer);

/* A hash of the rig, for a shard's fingerprint. */
uint64_t voxelizer_hash(const struct voxelizer *voxelizer);

/* Takes the current record of `in`. A grid is written as soon as its frame is complete. */
MUST_CHECK int voxelizer_image(struct voxelizer *voxelizer, struct source *in, struct sink *out);

/* Ends a shard or the input, and writes what has been accumulated. */
MUST_CHECK int voxelizer_flush(struct voxelizer *voxelizer, bool in_shard, struct sink *out);

#endif
