/* Both voxel methods on several devices: each takes a slab of the grid, cut across its first axis.
 *
 * The first slab's voxels are emitted as they come. Those of the other slabs, and of a race, wait
 * in memory until all are done. */
#ifndef OP_VOXEL_SLABS_H
#define OP_VOXEL_SLABS_H

#include "device/operation.h"
#include "op/voxel/job.h"

struct slab_task {
    struct voxel_job job;           /* emits to this task */
    const struct voxel_job *direct; /* if set, voxels go straight on to this job */
    struct runs *kept;
    uint64_t emitted; /* the voxels below this have gone on, maybe from a device that then failed */
};

/* The members of a struct task_type. */
void slab_copy(const void *problem, void *data, struct job_copy *copy);
MUST_CHECK int slab_split(struct op_plan *plan, const void *data, unsigned queue);
void slab_reset(void *data);
size_t slab_count(const void *problem, size_t devices);
void slab_select(void *problem, size_t slab, size_t slabs);

/* clang-format off */
#define SLAB_TASK_TYPE \
    {sizeof(struct slab_task), slab_copy, slab_split, slab_reset, slab_count, slab_select}
/* clang-format on */

#endif
