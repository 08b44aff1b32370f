#include "op/track/kalman.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>

/* The factor by which an error's weight decays with each later position. */
#define DECAY 0.93

/* The initial estimate of the noise, as a fraction of the first step, and the number of positions
 * that this estimate counts as. */
#define FIRST_NOISE 0.15
#define FIRST_WEIGHT 0.5

/* In radians: a smaller turn is a straight line, and a larger one in a tick is noise. */
#define LEAST_TURN 1e-4
#define FASTEST_TURN 1.0

/* Of Student's distribution. */
#define DEGREES_OF_FREEDOM 8.0

/* Variances, relative to that of the measurement noise: the process noise that one tick adds to the
 * velocity and to the acceleration, and that of the initial acceleration. */
static const struct model {
    double velocity_noise;
    double acceleration_noise;
    double first_acceleration;
    bool turns; /* the acceleration turns with the velocity, as on a circle */
} models[KALMAN_FILTERS] = {
    {1e-4, 0, 0}, {1e-2, 0, 0}, {3, 0, 0},           {0, 1e-5, 1},
    {0, 1e-2, 3}, {0, 3, 100},  {0, 1e-4, 10, true}, {0, 1e-2, 10, true},
};

void kalman_start(struct kalman_bank *bank, struct vector first, struct vector second,
                  double elapsed, double tick)
{
    struct vector velocity = vector_scaled(vector_minus(second, first), 1 / elapsed);
    double noise = FIRST_NOISE * vector_length(velocity);

    *bank = (struct kalman_bank){.weight = FIRST_WEIGHT, .tick = tick};
    for (unsigned i = 0; i < KALMAN_FILTERS; i++) {
        /* The step gives the velocity at its midpoint, and an acceleration may have changed it
         * since. */
        double variance = models[i].first_acceleration;
        double lag = elapsed / 2;

        bank->filters[i] = (struct kalman_filter){
            .state = {second, velocity},
            .covariance = {{1, 1 / elapsed, 0},
                           {1 / elapsed, 2 / (elapsed * elapsed) + variance * lag * lag,
                            variance * lag},
                           {0, variance * lag, variance}},
            .errors = FIRST_WEIGHT * noise * noise,
        };
    }
}

/* Multiplies by the transition over `elapsed`: three terms that lie `stride` apart. */
static void apply_transition(double *terms, size_t stride, double elapsed)
{
    terms[0] += elapsed * (terms[stride] + elapsed / 2 * terms[2 * stride]);
    terms[stride] += elapsed * terms[2 * stride];
}

/* Moves a state on at a steady acceleration or, with a rate in radians a tick, around a circle. */
static void move(struct vector state[KALMAN_STATES], double rate, double t)
{
    bool is_straight = !(rate * t > LEAST_TURN && rate < FASTEST_TURN);
    double cosine = is_straight ? 1 : cos(rate * t);
    double along = is_straight ? t : sin(rate * t) / rate;
    double aside = is_straight ? t * t / 2 : (1 - cosine) / (rate * rate);
    struct vector velocity = state[1];

    state[0] = vector_step(vector_step(state[0], velocity, along), state[2], aside);
    state[1] = vector_step(vector_scaled(velocity, cosine), state[2], along);
    if (!is_straight)
        state[2] = vector_step(vector_scaled(state[2], cosine), velocity, -rate * rate * along);
}

static double turn_rate(const struct vector state[KALMAN_STATES])
{
    double speed = vector_length(state[1]);

    return speed > 0 ? vector_length(vector_cross(vector_unit(state[1]), state[2])) / speed : 0;
}

static void predict(struct kalman_filter *filter, const struct model *model, double t)
{
    const double t2 = t * t;
    const double t3 = t2 * t;
    const double velocity_shape[KALMAN_STATES][KALMAN_STATES] = {{t3 / 3, t2 / 2}, {t2 / 2, t}};
    const double acceleration_shape[KALMAN_STATES][KALMAN_STATES] = {
        {t3 * t2 / 20, t2 * t2 / 8, t3 / 6}, {t2 * t2 / 8, t3 / 3, t2 / 2}, {t3 / 6, t2 / 2, t}};
    double flat[KALMAN_STATES * KALMAN_STATES];

    move(filter->state, model->turns ? turn_rate(filter->state) : 0, t);
    memcpy(flat, filter->covariance, sizeof flat);
    for (size_t i = 0; i < KALMAN_STATES; i++)
        apply_transition(&flat[i * KALMAN_STATES], 1, t);
    for (size_t i = 0; i < KALMAN_STATES; i++)
        apply_transition(&flat[i], KALMAN_STATES, t);
    for (size_t i = 0; i < KALMAN_STATES; i++) {
        for (size_t j = 0; j < KALMAN_STATES; j++)
            filter->covariance[i][j] = flat[i * KALMAN_STATES + j] +
                                       model->velocity_noise * velocity_shape[i][j] +
                                       model->acceleration_noise * acceleration_shape[i][j];
    }
}

static void correct(struct kalman_filter *filter, struct vector position)
{
    struct vector error = vector_minus(position, filter->state[0]);
    double variance = filter->covariance[0][0] + 1;
    double shared[KALMAN_STATES];

    memcpy(shared, filter->covariance[0], sizeof shared);
    for (size_t i = 0; i < KALMAN_STATES; i++) {
        double gain = shared[i] / variance;

        filter->state[i] = vector_step(filter->state[i], error, gain);
        for (size_t j = 0; j < KALMAN_STATES; j++)
            filter->covariance[i][j] -= gain * shared[j];
    }
    filter->errors = DECAY * filter->errors + vector_dot(error, error) / (3 * variance);
    filter->log_variances = DECAY * filter->log_variances + log(variance);
}

void kalman_update(struct kalman_bank *bank, struct vector position, double tick)
{
    double least = INFINITY;

    bank->weight = DECAY * bank->weight + 1;
    for (unsigned i = 0; i < KALMAN_FILTERS; i++) {
        struct kalman_filter *filter = &bank->filters[i];

        predict(filter, &models[i], tick - bank->tick);
        correct(filter, position);

        /* Its negative log-likelihood, at the maximum-likelihood noise. */
        double misfit = bank->weight * log(filter->errors + DBL_MIN) + filter->log_variances;
        if (misfit < least) {
            least = misfit;
            bank->best = i;
        }
    }
    bank->tick = tick;
}

struct prediction kalman_predict(const struct kalman_bank *bank, double tick)
{
    struct kalman_filter filter = bank->filters[bank->best];

    predict(&filter, &models[bank->best], tick - bank->tick);
    return (struct prediction){filter.state[0],
                               sqrt((filter.covariance[0][0] + 1) * filter.errors / bank->weight)};
}

double prediction_cost(const struct prediction *prediction, double distance)
{
    double ratio = distance / prediction->deviation;

    return 3 * log(prediction->deviation) +
           (DEGREES_OF_FREEDOM + 3) / 2 * log1p(ratio * ratio / DEGREES_OF_FREEDOM);
}
