#include "op/calib/adjustment.h"

#include <stdlib.h>
#include <string.h>

#include "base/linear_algebra.h"
#include "base/quantile.h"
#include "op/calib/normal_equations.h"

#define LEAST_NOISE 0.02     /* keeps the weights finite for exact data */
#define MEDIAN_ERROR 0.75    /* of a standard deviation: 0.67 with two views, 0.83 with many */
#define CAUCHY_SCALE 3.0     /* standard deviations */
#define FIRST_SCALE 1000.0   /* of the loss, while nothing is known of the errors */
#define CORRELATION_SPAN 3.0 /* seconds */
#define LEAST_GAIN 0.01      /* in the cost, where 1 is a standard deviation of one parameter */
#define FIRST_DAMPING 1e-6
#define MOST_DAMPING 1e3

/* A camera's parameters and the points, to go back to after a step that failed. */
struct saved_model {
    struct model_camera *cameras;
    struct vector *positions;
};

static double fit_points(struct model *model)
{
    double cost = prior_cost(model);

    for (size_t i = 0; i < model->point_count; i++)
        cost += point_fit(model, &model->points[i]);
    return cost;
}

static int estimate_noise(struct model *model, double gate)
{
    float *errors = allocate(model->observation_count, sizeof *errors);
    size_t count = 0;

    if (!errors)
        return -1;
    for (const struct model_point *point = model->points; count < model->observation_count;
         point++) {
        for (size_t i = 0; i < point->count; i++) {
            const struct observation *observation = &point->observations[i];

            errors[count++] =
                (float)fmin(model_error(point, observation) / observation->tolerance, 1e6);
        }
    }
    model->noise = fmax(LEAST_NOISE, quantile(errors, count, 0.5) / MEDIAN_ERROR);

    /* Within a wide gate, one camera that is far off must not pass for outliers. */
    model->loss_scale = fmax(CAUCHY_SCALE * model->noise, gate / 4);
    free(errors);
    return 0;
}

/* Compares the squares of sums over a span with the sums of squares. Segments of one camera rarely
 * share a slot at one time. */
static void estimate_correlation(struct model *model)
{
    double sums[CALIB_MAX_CAMERAS][MOST_ACTIVE_SEGMENTS][2] = {{{0}}};
    double squared_sums = 0;
    double squares = 0;
    double start = -INFINITY;

    for (const struct model_point *point = model->points;
         point < model->points + model->point_count; point++) {
        if (fabs(point->time - start) > CORRELATION_SPAN) {
            memset(sums, 0, model->camera_count * sizeof sums[0]);
            start = point->time;
        }
        for (const struct observation *at = point->observations;
             at < point->observations + point->count; at++) {
            size_t segment = (size_t)(at->segment - model->cameras[at->camera].segments->items);
            double *sum = sums[at->camera][segment % MOST_ACTIVE_SEGMENTS];

            for (unsigned axis = 0; axis < 2; axis++) {
                double error = fmax(-3, fmin(at->error[axis] / (model->noise * at->tolerance), 3));

                squared_sums += error * (2 * sum[axis] + error);
                squares += error * error;
                sum[axis] += error;
            }
        }
    }
    model->correlation = fmax(1, squared_sums / squares);
}

static void take_step(struct model *model, struct normal_equations *equations)
{
    memcpy(equations->solution, equations->gradient, equations->size * sizeof *equations->solution);
    cholesky_solve(equations->factor, equations->size, equations->solution);
    for (size_t index = 0; index < model->camera_count; index++) {
        const struct unknowns *unknowns = &equations->cameras[index];
        double step[PARAMETERS] = {0};

        for (size_t i = 0; i < unknowns->count; i++)
            step[unknowns->parameters[i]] = -equations->solution[unknowns->first + i];
        if (unknowns->count > 0)
            model_camera_step(&model->cameras[index], step);
    }
}

/* A step far beyond any real clock would only fit by chance, and could overflow later. */
static bool has_sane_clocks(const struct model *model)
{
    for (size_t i = 0; i < model->camera_count; i++) {
        const double *change = model->cameras[i].change;

        if (!(fabs(change[PARAMETER_DRIFT]) < 0.1 && fabs(change[PARAMETER_READOUT]) < 0.2))
            return false;
    }
    return true;
}

/* Raises the damping until a step lowers the cost. Returns the new cost. */
static double descend(struct model *model, struct normal_equations *equations,
                      const struct saved_model *saved, double cost, double *damping)
{
    memcpy(saved->cameras, model->cameras, model->camera_count * sizeof *model->cameras);
    for (size_t i = 0; i < model->point_count; i++)
        saved->positions[i] = model->points[i].position;
    normal_equations_build(equations, model);
    while (*damping < MOST_DAMPING) {
        if (normal_equations_factor(equations, *damping)) {
            take_step(model, equations);

            double lower = has_sane_clocks(model) ? fit_points(model) : INFINITY;
            if (lower < cost + LEAST_GAIN) {
                *damping /= 10;
                return lower;
            }
            memcpy(model->cameras, saved->cameras, model->camera_count * sizeof *model->cameras);
            for (size_t i = 0; i < model->point_count; i++)
                model->points[i].position = saved->positions[i];
        }
        *damping = fmax(*damping * 30, FIRST_DAMPING);
    }
    return fit_points(model);
}

static int minimise(struct model *model, struct normal_equations *equations,
                    const struct saved_model *saved, unsigned steps, double gate)
{
    double damping = FIRST_DAMPING;

    model->noise = model->loss_scale = gate > 0 ? gate : FIRST_SCALE;
    model->correlation = 1;
    fit_points(model);
    if (estimate_noise(model, gate) < 0)
        return -1;
    estimate_correlation(model);

    double cost = fit_points(model);
    for (unsigned step = 0; step < steps; step++) {
        double before = cost;

        cost = descend(model, equations, saved, cost, &damping);
        if (!(before - cost > LEAST_GAIN + 1e-4 * cost))
            break;
    }
    if (estimate_noise(model, gate) < 0)
        return -1;
    estimate_correlation(model);
    return 0;
}

int adjust(struct model *model, unsigned steps, double gate)
{
    struct normal_equations equations;
    struct saved_model saved = {0};
    int status = -1;

    if (model->point_count == 0)
        return 0;
    if (normal_equations_init(&equations, model) == 0 &&
        (saved.cameras = allocate(model->camera_count, sizeof *saved.cameras)) &&
        (saved.positions = allocate(model->point_count, sizeof *saved.positions)))
        status = minimise(model, &equations, &saved, steps, gate);
    for (size_t i = 0; i < model->camera_count; i++) {
        if (model->cameras[i].placed && model->cameras[i].prior[PARAMETER_K1] > 0)
            lens_complete(&model->cameras[i].camera.lens);
    }
    normal_equations_free(&equations);
    free(saved.cameras);
    free(saved.positions);
    return status;
}

static double deviation(struct normal_equations *equations, size_t row)
{
    memset(equations->solution, 0, equations->size * sizeof *equations->solution);
    equations->solution[row] = 1;
    cholesky_solve(equations->factor, equations->size, equations->solution);
    return sqrt(equations->solution[row]);
}

int adjustment_deviations(const struct model *model, double (*deviations)[PARAMETERS])
{
    struct normal_equations equations;

    if (normal_equations_init(&equations, model) < 0)
        return -1;
    normal_equations_build(&equations, model);

    bool determined = normal_equations_factor(&equations, 0);
    memset(deviations, 0, model->camera_count * sizeof *deviations);
    for (size_t index = 0; index < model->camera_count; index++) {
        const struct unknowns *unknowns = &equations.cameras[index];

        for (size_t i = 0; i < unknowns->count; i++)
            deviations[index][unknowns->parameters[i]] =
                determined ? deviation(&equations, unknowns->first + i) : INFINITY;
    }
    normal_equations_free(&equations);
    return 0;
}
