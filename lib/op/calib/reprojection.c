#include "op/calib/reprojection.h"

#include "kernels/common/gpu/lens_project.h"

#define DIFFERENCE 1e-6 /* in normalised coordinates, for the derivative of any lens model */

bool reproject(const struct model_camera *camera, const struct model_point *point,
               const struct observation *observation, struct reprojection *result)
{
    const struct lens *lens = &camera->camera.lens;
    const struct pose *pose = &camera->camera.pose;
    const struct segment_sample *sample = &observation->sample;
    const double *world = point->position.at;
    real3 local = pose_apply(*pose, real3_of(world[0], world[1], world[2]));

    if (!(local.z > 0))
        return false;

    real2 at = lens_perspective(local);
    real2 pixel = lens_pixel(*lens, at);
    real2 right = lens_pixel(*lens, real2_of(at.x + DIFFERENCE, at.y));
    real2 below = lens_pixel(*lens, real2_of(at.x, at.y + DIFFERENCE));
    double differences[2][2] = {{right.x - pixel.x, below.x - pixel.x},
                                {right.y - pixel.y, below.y - pixel.y}};
    double seen = camera_rig_time(&camera->camera, observation->time, sample->pixel);
    double later = (point->time - seen) / model_time_scale(camera);

    *result = (struct reprojection){.local = {{local.x, local.y, local.z}}};
    for (unsigned axis = 0; axis < 2; axis++) {
        const double *by = differences[axis];
        struct vector slope = {{by[0], by[1], -by[0] * at.x - by[1] * at.y}};

        result->pixel[axis] = axis == 0 ? pixel.x : pixel.y;
        result->error[axis] =
            result->pixel[axis] - sample->pixel[axis] - sample->velocity[axis] * later;
        result->by_local[axis] = vector_scaled(slope, 1 / (DIFFERENCE * local.z));
        for (unsigned row = 0; row < 3; row++)
            result->by_point[axis] =
                vector_step(result->by_point[axis], vector_of(pose->rotation[row]),
                            result->by_local[axis].at[row]);
    }
    return isfinite(result->error[0] + result->error[1]);
}

void reprojection_by_camera(const struct model_camera *camera,
                            const struct observation *observation,
                            const struct reprojection *reprojection,
                            double derivatives[2][PARAMETERS])
{
    const struct lens *lens = &camera->camera.lens;
    const struct segment_sample *sample = &observation->sample;
    const double *local = reprojection->local.at;
    double middle = (camera->segments->first + camera->segments->last) / 2;
    unsigned readout_axis = model_readout_axis(camera);
    size_t side = readout_axis == 0 ? camera->camera.width : camera->camera.height;
    double radius = sqrt(local[0] * local[0] + local[1] * local[1]) / local[2];
    double term = lens->fisheye ? atan(radius) : radius; /* whose powers k1 and k2 multiply */
    double by_k1 = radius > 0 ? term * term * term / radius / local[2] : 0;

    for (unsigned axis = 0; axis < 2; axis++) {
        struct vector by_turn = vector_cross(reprojection->local, reprojection->by_local[axis]);
        double speed = sample->velocity[axis] / model_time_scale(camera);
        double *row = derivatives[axis];

        for (unsigned i = 0; i < 3; i++) {
            row[PARAMETER_TURN + i] = by_turn.at[i];
            row[PARAMETER_POSITION + i] = -reprojection->by_point[axis].at[i];
        }
        row[PARAMETER_OFFSET] = speed;
        row[PARAMETER_DRIFT] = sample->velocity[axis] * (observation->time - middle);
        row[PARAMETER_READOUT] = speed * ((sample->pixel[readout_axis] + 0.5) / (double)side - 0.5);
        row[PARAMETER_FOCAL] = reprojection->pixel[axis] - lens->center[axis];
        row[PARAMETER_K1] = lens->focal[axis] * local[axis] * by_k1;
        row[PARAMETER_K2] = row[PARAMETER_K1] * term * term;
        row[PARAMETER_CENTER + axis] = 1;
        row[PARAMETER_CENTER + 1 - axis] = 0;
    }
}
