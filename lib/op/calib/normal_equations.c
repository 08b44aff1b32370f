#include "op/calib/normal_equations.h"

#include <stdlib.h>
#include <string.h>

#include "base/linear_algebra.h"
#include "op/calib/reprojection.h"

#define ERROR_BEHIND 1e4 /* pixels: stands for that of a point behind the camera */

enum {
    POINT_STEPS = 4
};

/* The equations of one point while the cameras stand still. */
struct point_equations {
    double factor[9];
    struct vector gradient;
    double cost;
    struct reprojection reprojections[CALIB_MAX_CAMERAS];
    double weights[CALIB_MAX_CAMERAS];
};

/* False if they are singular. The cost is set even so. */
static bool build_point(const struct model *model, const struct model_point *point,
                        struct point_equations *equations)
{
    double ratio = model->loss_scale / model->noise;
    double worth = ratio * ratio / model->correlation;

    memset(equations->factor, 0, sizeof equations->factor);
    equations->gradient = (struct vector){{0}};
    equations->cost = 0;
    for (size_t i = 0; i < point->count; i++) {
        const struct observation *observation = &point->observations[i];
        struct reprojection *at = &equations->reprojections[i];
        double scale = model->loss_scale * observation->tolerance;

        if (!reproject(&model->cameras[observation->camera], point, observation, at))
            *at = (struct reprojection){.error = {ERROR_BEHIND}, .local = {{0, 0, 1}}};

        double square = at->error[0] * at->error[0] + at->error[1] * at->error[1];
        double weight = at->error[0] == ERROR_BEHIND ? 0 : worth / (scale * scale + square);
        equations->weights[i] = weight;
        equations->cost += worth * log1p(square / (scale * scale));
        for (unsigned axis = 0; axis < 2; axis++) {
            struct vector slope = at->by_point[axis];

            equations->gradient = vector_step(equations->gradient, slope, weight * at->error[axis]);
            for (unsigned cell = 0; cell < 9; cell++)
                equations->factor[cell] += weight * slope.at[cell / 3] * slope.at[cell % 3];
        }
    }
    return cholesky_factor(equations->factor, 3);
}

double point_fit(const struct model *model, struct model_point *point)
{
    struct point_equations equations;
    struct model_point trial = *point;
    double least = INFINITY;

    for (unsigned step = 0; step < POINT_STEPS; step++) {
        bool solvable = build_point(model, &trial, &equations);
        struct vector shift = equations.gradient;

        if (step > 0 && !(equations.cost < least))
            break;
        least = equations.cost;
        point->position = trial.position;
        for (size_t i = 0; i < point->count; i++)
            memcpy(point->observations[i].error, equations.reprojections[i].error,
                   sizeof point->observations[i].error);
        if (!solvable)
            break;
        cholesky_solve(equations.factor, 3, shift.at);
        if (vector_dot(shift, equations.gradient) < 1e-3 * least)
            break;
        trial.position = vector_minus(trial.position, shift);
    }
    return least;
}

/* Adds an observation's own block, and gives the derivatives of the point's gradient. */
static void add_observation(struct normal_equations *equations, const struct model *model,
                            const struct observation *observation, const struct reprojection *at,
                            double weight, struct vector coupling[PARAMETERS])
{
    const struct unknowns *unknowns = &equations->cameras[observation->camera];
    double all[2][PARAMETERS];
    double x[PARAMETERS];
    double y[PARAMETERS];

    reprojection_by_camera(&model->cameras[observation->camera], observation, at, all);
    for (size_t i = 0; i < unknowns->count; i++) {
        size_t index = unknowns->first + i;
        double *row = equations->matrix + index * equations->size + unknowns->first;

        x[i] = all[0][unknowns->parameters[i]];
        y[i] = all[1][unknowns->parameters[i]];
        for (size_t j = 0; j <= i; j++)
            row[j] += weight * (x[i] * x[j] + y[i] * y[j]);
        equations->gradient[index] += weight * (x[i] * at->error[0] + y[i] * at->error[1]);
        coupling[i] = vector_step(vector_scaled(at->by_point[0], weight * x[i]), at->by_point[1],
                                  weight * y[i]);
    }
}

/* Solves with the lower factor alone. */
static struct vector whiten(const double factor[9], struct vector value)
{
    double x = value.at[0] / factor[0];
    double y = (value.at[1] - factor[3] * x) / factor[4];

    return (struct vector){{x, y, (value.at[2] - factor[6] * x - factor[7] * y) / factor[8]}};
}

static void add_point(struct normal_equations *equations, const struct model *model,
                      const struct model_point *point)
{
    struct point_equations own;
    struct vector couplings[CALIB_MAX_CAMERAS * PARAMETERS];
    size_t rows[CALIB_MAX_CAMERAS * PARAMETERS];
    size_t count = 0;

    if (!build_point(model, point, &own))
        return;
    for (size_t i = 0; i < point->count; i++) {
        const struct unknowns *unknowns = &equations->cameras[point->observations[i].camera];

        add_observation(equations, model, &point->observations[i], &own.reprojections[i],
                        own.weights[i], couplings + count);
        for (size_t j = 0; j < unknowns->count; j++, count++) {
            couplings[count] = whiten(own.factor, couplings[count]);
            rows[count] = unknowns->first + j;
        }
    }

    struct vector gradient = whiten(own.factor, own.gradient);
    for (size_t i = 0; i < count; i++) {
        double *row = equations->matrix + rows[i] * equations->size;

        equations->gradient[rows[i]] -= vector_dot(couplings[i], gradient);
        for (size_t j = 0; j <= i; j++)
            row[rows[j]] -= vector_dot(couplings[i], couplings[j]);
    }
}

/* Priors are quadratic near 0 and linear far from it. So one camera that is far off moves alone,
 * rather than all of them a little. */
static double prior_growth(const struct model_camera *camera, unsigned parameter)
{
    return hypot(1, camera->change[parameter] / camera->prior[parameter]);
}

double prior_cost(const struct model *model)
{
    double cost = 0;

    for (size_t i = 0; i < model->camera_count; i++) {
        for (unsigned parameter = 0; parameter < PARAMETERS; parameter++) {
            if (model->cameras[i].prior[parameter] > 0)
                cost += 2 * (prior_growth(&model->cameras[i], parameter) - 1);
        }
    }
    return cost;
}

static void add_priors(struct normal_equations *equations, const struct model_camera *camera,
                       const struct unknowns *unknowns)
{
    for (size_t i = 0; i < unknowns->count; i++) {
        unsigned parameter = unknowns->parameters[i];
        size_t index = unknowns->first + i;
        double weight = 1 / (pow(camera->prior[parameter], 2) * prior_growth(camera, parameter));

        equations->matrix[index * (equations->size + 1)] += weight;
        equations->gradient[index] += weight * camera->change[parameter];
    }
}

/* The data say nothing about the scale, so any stiffness along the baseline fixes it. The first of
 * its cameras stands still, and the whole pose of the second is free. */
static void hold_scale(struct normal_equations *equations, const struct model *model)
{
    struct vector along =
        vector_unit(vector_minus(camera_position(&model->cameras[model->baseline[1]].camera),
                                 camera_position(&model->cameras[model->baseline[0]].camera)));
    size_t size = equations->size;
    size_t first = equations->cameras[model->baseline[1]].first + PARAMETER_POSITION;
    double *block = equations->matrix + first * (size + 1);
    double stiffness = block[0] + block[size + 1] + block[2 * size + 2];

    for (size_t cell = 0; cell < 9; cell++)
        block[cell / 3 * size + cell % 3] += stiffness * along.at[cell / 3] * along.at[cell % 3];
}

void normal_equations_build(struct normal_equations *equations, const struct model *model)
{
    size_t size = equations->size;

    memset(equations->matrix, 0, size * size * sizeof *equations->matrix);
    memset(equations->gradient, 0, size * sizeof *equations->gradient);
    for (size_t i = 0; i < model->point_count; i++)
        add_point(equations, model, &model->points[i]);
    for (size_t i = 0; i < model->camera_count; i++)
        add_priors(equations, &model->cameras[i], &equations->cameras[i]);
    if (model->baseline[0] != model->baseline[1])
        hold_scale(equations, model);
}

bool normal_equations_factor(struct normal_equations *equations, double damping)
{
    size_t size = equations->size;

    memcpy(equations->factor, equations->matrix, size * size * sizeof *equations->factor);
    for (size_t i = 0; i < size; i++)
        equations->factor[i * (size + 1)] *= 1 + damping;
    return cholesky_factor(equations->factor, size);
}

int normal_equations_init(struct normal_equations *equations, const struct model *model)
{
    size_t size = 0;

    for (size_t i = 0; i < model->camera_count; i++) {
        struct unknowns *unknowns = &equations->cameras[i];

        *unknowns = (struct unknowns){size};
        for (unsigned parameter = 0; parameter < PARAMETERS; parameter++) {
            if (model->cameras[i].placed && model->cameras[i].prior[parameter] > 0)
                unknowns->parameters[unknowns->count++] = (unsigned char)parameter;
        }
        size += unknowns->count;
    }
    equations->size = size;
    equations->matrix = allocate(2 * size * (size + 1) + 1, sizeof *equations->matrix);
    if (!equations->matrix)
        return -1;
    equations->factor = equations->matrix + size * size;
    equations->gradient = equations->factor + size * size;
    equations->solution = equations->gradient + size;
    return 0;
}

void normal_equations_free(struct normal_equations *equations)
{
    free(equations->matrix);
}
