#include "op/calib/model.h"

#include <stdlib.h>

#include "base/linear_algebra.h"
#include "camera/rotation.h"

#define LEAST_PARALLAX 0.005 /* radians */

/* The middle of a large object is not one point of the world: it is off by about this share. */
#define SIZE_ERROR 0.1

int model_reset(struct model *model, size_t capacity)
{
    model_free(model);
    model->observations = allocate(capacity + 1, sizeof *model->observations);
    model->points = allocate(capacity / 2 + 1, sizeof *model->points);
    return model->observations && model->points ? 0 : -1;
}

void model_free(struct model *model)
{
    free(model->points);
    free(model->observations);
    model->points = NULL;
    model->observations = NULL;
    model->point_count = model->observation_count = 0;
}

bool model_observe(const struct model *model, size_t camera, const struct segment *segment,
                   double time, struct observation *observation)
{
    const struct model_camera *from = &model->cameras[camera];
    const struct segment_sample *sample = &observation->sample;
    double own = model_own_time(from, time);
    const double *near = segment->points[segment_find(segment, own)].pixel;

    own -= (camera_rig_time(&from->camera, own, near) - time) / model_time_scale(from);
    *observation = (struct observation){camera, segment, own};
    if (!segment_sample(from->segments, segment, own, &observation->sample))
        return false;

    struct vector parts = {{from->segments->unit, sample->scatter, SIZE_ERROR * sample->size}};
    observation->tolerance = vector_length(parts);
    return true;
}

bool model_ray(const struct model *model, const struct observation *observation, struct vector *ray)
{
    const struct camera *camera = &model->cameras[observation->camera].camera;
    const double(*axes)[3] = camera->pose.rotation;
    double x = observation->sample.pixel[0];
    double y = observation->sample.pixel[1];

    lens_unproject_batch(&camera->lens, &x, &y, 1);
    *ray = vector_unit(
        vector_step(vector_step(vector_of(axes[2]), vector_of(axes[0]), x), vector_of(axes[1]), y));
    return !isnan(x);
}

bool model_add_point(struct model *model, double time, const struct observation *observations,
                     const struct vector *rays, size_t count)
{
    struct model_point point = {time, {{0}}, model->observations + model->observation_count, count};
    struct vector origins[CALIB_MAX_CAMERAS];
    double normal[3][3] = {{0}};
    double parallax = 0;

    for (size_t i = 0; i < count; i++) {
        origins[i] = camera_position(&model->cameras[observations[i].camera].camera);
        parallax = fmax(parallax, vector_length(vector_cross(rays[0], rays[i])));
        for (unsigned row = 0; row < 3; row++) {
            for (unsigned column = 0; column < 3; column++) {
                double across = (row == column) - rays[i].at[row] * rays[i].at[column];

                normal[row][column] += across;
                point.position.at[row] += across * origins[i].at[column];
            }
        }
    }
    if (parallax < LEAST_PARALLAX || !cholesky_factor((double *)normal, 3))
        return false;
    cholesky_solve((double *)normal, 3, point.position.at);
    for (size_t i = 0; i < count; i++) {
        const double *axis = model->cameras[observations[i].camera].camera.pose.rotation[2];
        struct vector sight = vector_minus(point.position, origins[i]);

        if (!(vector_dot(sight, rays[i]) > 0 && vector_dot(sight, vector_of(axis)) > 0))
            return false;
        point.observations[i] = observations[i];
    }
    model->points[model->point_count++] = point;
    model->observation_count += count;
    return true;
}

const struct observation *model_observation_by(const struct model_point *point, size_t camera)
{
    for (size_t i = 0; i < point->count; i++) {
        if (point->observations[i].camera == camera)
            return &point->observations[i];
    }
    return NULL;
}

double model_error(const struct model_point *point, const struct observation *observation)
{
    const double *error = observation->error;
    double views = (double)point->count;

    return sqrt((error[0] * error[0] + error[1] * error[1]) * views / (2 * views - 3));
}

double model_longest_period(const struct model *model)
{
    double period = 0;

    for (size_t i = 0; i < model->camera_count; i++) {
        if (model->cameras[i].placed)
            period = fmax(period, model_period(&model->cameras[i]));
    }
    return period;
}

unsigned model_readout_axis(const struct model_camera *camera)
{
    const double *readout = camera->camera.timing.readout;

    if (readout[0] != 0 || readout[1] != 0)
        return readout[1] != 0;
    return camera->camera.width >= camera->camera.height;
}

void model_camera_place(struct model_camera *camera, const double rotation[9],
                        struct vector position)
{
    double translation[3];

    for (size_t row = 0; row < 3; row++)
        translation[row] = -vector_dot(vector_of(rotation + 3 * row), position);
    camera_set_extrinsics(&camera->camera, rotation, translation);
}

static void step_pose(struct model_camera *camera, const double step[PARAMETERS])
{
    struct vector shift = vector_of(step + PARAMETER_POSITION);
    double turn[9];
    double rotation[9] = {0};

    rotation_from_vector(step + PARAMETER_TURN, turn);
    for (size_t i = 0; i < 9; i++) {
        for (size_t inner = 0; inner < 3; inner++)
            rotation[i] += turn[i / 3 * 3 + inner] * camera->camera.pose.rotation[inner][i % 3];
    }
    model_camera_place(camera, rotation, vector_step(camera_position(&camera->camera), shift, 1));
}

void model_camera_step(struct model_camera *camera, const double step[PARAMETERS])
{
    struct camera_timing *timing = &camera->camera.timing;
    struct lens *lens = &camera->camera.lens;
    double middle = (camera->segments->first + camera->segments->last) / 2;
    double stretch = model_time_scale(camera) * step[PARAMETER_DRIFT];

    step_pose(camera, step);
    timing->offset += step[PARAMETER_OFFSET] - stretch * middle;
    timing->drift += stretch;
    timing->readout[model_readout_axis(camera)] += step[PARAMETER_READOUT];
    for (unsigned i = 0; i < 2; i++) {
        lens->focal[i] *= exp(step[PARAMETER_FOCAL]);
        lens->radial[i] += step[PARAMETER_K1 + i];
        lens->center[i] += step[PARAMETER_CENTER + i];
        lens->distorts |= lens->radial[i] != 0;
    }
    for (unsigned i = 0; i < PARAMETERS; i++)
        camera->change[i] += step[i];
}

/* Ordinary lenses move the corners by a few percent, and are centred within 1% or so. */
void model_camera_free_lens(struct model_camera *camera, bool wholly)
{
    const struct lens *lens = &camera->camera.lens;
    double diagonal = hypot((double)camera->camera.width, (double)camera->camera.height);
    double corner = fmin(diagonal / 2 / lens->focal[0], 1);

    if (camera->lens_is_known)
        return;
    camera->prior[PARAMETER_FOCAL] = 0.5;
    camera->prior[PARAMETER_K1] = fmin(0.03 / pow(corner, 2), 0.3);
    camera->prior[PARAMETER_K2] = wholly ? fmin(0.01 / pow(corner, 4), 0.3) : 0;
    for (unsigned axis = 0; axis < 2; axis++)
        camera->prior[PARAMETER_CENTER + axis] = wholly ? 0.005 * diagonal : 0;
}

void model_camera_choose_lens(struct model_camera *camera)
{
    struct lens *lens = &camera->camera.lens;
    double corner =
        hypot((double)camera->camera.width, (double)camera->camera.height) / 2 / lens->focal[0];

    if (camera->lens_is_known || lens->fisheye || lens->radial[0] * corner * corner > -0.12)
        return;
    lens->fisheye = true;
    lens->radial[0] += 1.0 / 3; /* from the series of the tangent */
    lens->radial[1] = 0;
    camera->change[PARAMETER_K1] = camera->change[PARAMETER_K2] = 0;
    lens_complete(lens);
}
