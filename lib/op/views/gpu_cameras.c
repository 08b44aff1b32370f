#include "op/views/gpu_cameras.h"

#include <float.h>

#include "base/size.h"
#include "kernels/voxel/gpu/views_footprint.h"

_Static_assert(VIEWS_POSE_ERROR < SIGHT_WORDS, "a record holds a view");

enum {
    TASK_DOUBTS = 4096
};

void gpu_camera_in_f64(const struct camera *camera, double record[SIGHT_REALS])
{
    const struct lens *lens = &camera->lens;

    memcpy(&record[SIGHT_FOCAL], lens->focal, sizeof lens->focal);
    memcpy(&record[SIGHT_CENTER], lens->center, sizeof lens->center);
    memcpy(&record[SIGHT_RADIAL], lens->radial, sizeof lens->radial);
    memcpy(&record[SIGHT_TANGENTIAL], lens->tangential, sizeof lens->tangential);
    memcpy(&record[SIGHT_PRISM], lens->prism, sizeof lens->prism);
    memcpy(&record[SIGHT_SENSOR], lens->sensor, sizeof lens->sensor);
    memcpy(&record[SIGHT_ROTATION], camera->pose.rotation, sizeof camera->pose.rotation);
    memcpy(&record[SIGHT_TRANSLATION], camera->pose.translation, sizeof camera->pose.translation);
    record[SIGHT_SKEW] = lens->skew;
    record[SIGHT_REACH] = lens->reach;
    record[SIGHT_MODEL] = lens->fisheye    ? LENS_FISHEYE
                          : lens->extended ? LENS_EXTENDED
                          : lens->distorts ? LENS_PINHOLE
                                           : LENS_PLAIN;
}

void gpu_camera_in_f32(const struct camera *camera, const struct voxel_grid *grid,
                       uint32_t record[SIGHT_WORDS])
{
    struct vector position = camera_position(camera);
    double reals[SIGHT_REALS];
    double anchor[3];
    double terms = 0; /* the magnitudes that the pose adds up in f64 */

    gpu_camera_in_f64(camera, reals);
    for (unsigned axis = 0; axis < 3; axis++) {
        double index = (position.at[axis] - grid->origin.at[axis]) / grid->voxel;
        double side = (double)grid->counts[axis];

        record[VIEWS_ANCHOR + axis] = (uint32_t)fmin(fmax(index + 0.5, 0), side);
        anchor[axis] = grid_coordinate(grid, axis, record[VIEWS_ANCHOR + axis]);
        terms +=
            fabs(grid->origin.at[axis]) + side * grid->voxel + fabs(camera->pose.translation[axis]);
    }
    for (unsigned axis = 0; axis < 3; axis++)
        reals[SIGHT_TRANSLATION + axis] =
            pose_coordinate(camera->pose, axis, real3_of(anchor[0], anchor[1], anchor[2])) /
            grid->voxel;

    double error = 8 * DBL_EPSILON * terms / grid->voxel;
    for (size_t i = 0; i < SIGHT_REALS; i++) {
        bool fits = fabs(reals[i]) < VIEWS_UNBOUNDED;

        record[i] = fits ? float_bits((float)reals[i]) : 0;
        error = fits ? error : VIEWS_UNBOUNDED;
    }
    record[VIEWS_POSE_ERROR] = float_bits((float)fmin(error, VIEWS_UNBOUNDED));
}

struct settling {
    const struct voxel_problem *problem;
    const struct view *views;
    quad *doubts;
    size_t count;
};

static real3 corner_of(const struct voxel_grid *grid, quad voxel, double step)
{
    return real3_of(grid_coordinate(grid, 0, voxel.x + step),
                    grid_coordinate(grid, 1, voxel.y + step),
                    grid_coordinate(grid, 2, voxel.z + step));
}

static int settle_some(void *context, size_t task, unsigned worker)
{
    const struct settling *all = context;
    const struct voxel_grid *grid = &all->problem->grid;

    (void)worker;
    for (size_t i = task * TASK_DOUBTS; i < size_min((task + 1) * TASK_DOUBTS, all->count); i++) {
        quad voxel = all->doubts[i];
        const struct camera *camera = &all->views[voxel.w].camera;
        const areas_image image = {(uint)camera->width, (uint)camera->height};
        const lens_box box = {corner_of(grid, voxel, 0), corner_of(grid, voxel, 1)};
        areas_box area = views_area_of(camera->lens, camera->pose, image, box, all->problem->slack);

        all->doubts[i] = (quad){area.left, area.top, area.right, area.bottom};
    }
    return 0;
}

int gpu_cameras_settle(struct pool *pool, const struct voxel_problem *problem,
                       const struct voxel_job *job, quad *doubts, size_t count)
{
    struct settling all = {problem, job->views, doubts, count};

    return pool_run(pool, size_div_up(count, TASK_DOUBTS), settle_some, &all);
}
