/* Cameras for the kernels of kernels/voxel/gpu/views.h, and their work in f64 for a card without.
 */
#ifndef OP_VIEWS_GPU_CAMERAS_H
#define OP_VIEWS_GPU_CAMERAS_H

#include "base/pool.h"
#include "kernels/voxel/gpu/views.h"
#include "op/voxel/job.h"

void gpu_camera_in_f64(const struct camera *camera, double record[SIGHT_REALS]);

/* Fills in all of a view's record but its image. */
void gpu_camera_in_f32(const struct camera *camera, const struct voxel_grid *grid,
                       uint32_t record[SIGHT_WORDS]);

/* Does what views_settle does. The views that the doubts name must be among the job's. */
MUST_CHECK int gpu_cameras_settle(struct pool *pool, const struct voxel_problem *problem,
                                  const struct voxel_job *job, quad *doubts, size_t count);

#endif
