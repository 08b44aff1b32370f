#include "op/calib/level.h"

#include "base/linear_algebra.h"
#include "camera/rig.h"

#define DEGREE (M_PI / 180)

/* A camera on a tripod that was levelled by eye has about this roll, and hardly the second. */
#define USUAL_ROLL (2 * DEGREE)
#define MOST_ROLL (7 * DEGREE)

/* The standard error up to which the direction counts as known. Two cameras reach it if they look
 * 20 degrees apart. */
#define MOST_ERROR (8 * DEGREE)

/* The mean cosine between up and the images' up. Below this, the cameras look straight up or down,
 * or as many are upside down as not, so the sign is open. */
#define LEAST_AGREEMENT 0.25

enum {
    /* Any two cameras are level about some direction, so only a third is evidence. */
    LEAST_CHECKED = 3
};

struct level_fit {
    struct vector up; /* of either sign */
    double squares;   /* of the sines of the rolls */
    double worst;     /* of those sines */
    double error;
};

static struct vector axis_of(const struct scene *scene, size_t camera, unsigned axis)
{
    return vector_of(scene->cameras[camera].camera.pose.rotation[axis]);
}

static struct level_fit fit_level(const struct scene *scene, const bool *is_out, size_t count)
{
    double sum[9] = {0};
    double values[3];
    double vectors[9];

    for (size_t i = 0; i < scene->camera_count; i++) {
        for (unsigned at = 0; !is_out[i] && at < 9; at++)
            sum[at] += axis_of(scene, i, 0).at[at / 3] * axis_of(scene, i, 0).at[at % 3];
    }
    symmetric_eigen(sum, 3, values, vectors);

    struct level_fit fit = {vector_of(vectors), fmax(values[0], 0)};
    double roll = count > 2 ? sqrt(fit.squares / (double)(count - 2)) : 0;
    for (size_t i = 0; i < scene->camera_count; i++)
        fit.worst = fmax(fit.worst, is_out[i] ? 0 : fabs(vector_dot(axis_of(scene, i, 0), fit.up)));
    fit.error = fmax(roll, USUAL_ROLL) / sqrt(fmax(values[1], 0));
    return fit;
}

/* Leaves out the camera without which the others agree best. */
static struct level_fit leave_one_out(const struct scene *scene, bool *is_out, size_t count)
{
    struct level_fit best = {.squares = INFINITY};
    size_t chosen = 0;

    for (size_t i = 0; i < scene->camera_count; i++) {
        if (is_out[i])
            continue;
        is_out[i] = true;

        struct level_fit fit = fit_level(scene, is_out, count - 1);
        is_out[i] = false;
        if (fit.squares < best.squares) {
            best = fit;
            chosen = i;
        }
    }
    is_out[chosen] = true;
    return best;
}

static struct vector mean_image_up(const struct scene *scene, const bool *is_out, size_t count)
{
    struct vector sum = {{0, 0, 0}};

    for (size_t i = 0; i < scene->camera_count; i++)
        sum = vector_step(sum, axis_of(scene, i, 1), is_out[i] ? 0 : -1 / (double)count);
    return sum;
}

struct level level_find(const struct scene *scene)
{
    bool is_out[RIG_MAX_CAMERAS] = {false};
    size_t count = scene->camera_count;
    struct vector guess = mean_image_up(scene, is_out, count);
    struct level_fit fit = fit_level(scene, is_out, count);

    for (; fit.worst > MOST_ROLL && count > LEAST_CHECKED && 2 * (count - 1) > scene->camera_count;
         count--)
        fit = leave_one_out(scene, is_out, count);

    double agreement = vector_dot(fit.up, mean_image_up(scene, is_out, count));
    if (fit.worst <= MOST_ROLL && fit.error <= MOST_ERROR && fabs(agreement) >= LEAST_AGREEMENT)
        return (struct level){vector_scaled(fit.up, copysign(1, agreement)), true};
    if (vector_length(guess) < LEAST_AGREEMENT)
        guess = vector_scaled(axis_of(scene, 0, 1), -1);
    return (struct level){vector_unit(guess), false};
}
