#include "op/track/kalman.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>

/* What is left of an error's weight one place later. */
#define MEMORY 0.93

/* Until there are errors to learn from, the noise is taken for this part of the first step, and
 * that guess counts as this many places. */
#define FIRST_NOISE 0.15
#define FIRST_WEIGHT 0.5

/* In radians: less is a straight line, and more in a tick is noise. */
#define LEAST_TURN 1e-4
#define FASTEST_TURN 1.0

/* Of Student's distribution. */
#define DEGREES_OF_FREEDOM 8.0

/* Variances, where that of the noise is 1: of what one tick adds to the velocity and to the
 * acceleration, and of the acceleration at the start. */
static const struct model {
    double push;
    double jerk;
    double first_acceleration;
    bool turns; /* the acceleration turns with the velocity, as on a circle */
} models[COURSE_FILTERS] = {
    {1e-4, 0, 0}, {1e-2, 0, 0}, {3, 0, 0},           {0, 1e-5, 1},
    {0, 1e-2, 3}, {0, 3, 100},  {0, 1e-4, 10, true}, {0, 1e-2, 10, true},
};

void course_start(struct course *course, struct vector first, struct vector second, double elapsed,
                  double tick)
{
    struct vector velocity = vector_scaled(vector_minus(second, first), 1 / elapsed);
    double noise = FIRST_NOISE * vector_length(velocity);

    *course = (struct course){.weight = FIRST_WEIGHT, .tick = tick};
    for (unsigned i = 0; i < COURSE_FILTERS; i++) {
        /* The step gives the velocity of its middle, which an acceleration has changed since. */
        double bend = models[i].first_acceleration;
        double lag = elapsed / 2;

        course->filters[i] = (struct course_filter){
            .state = {second, velocity},
            .covariance = {{1, 1 / elapsed, 0},
                           {1 / elapsed, 2 / (elapsed * elapsed) + bend * lag * lag, bend * lag},
                           {0, bend * lag, bend}},
            .errors = FIRST_WEIGHT * noise * noise,
        };
    }
}

/* Multiplies by the transition over `elapsed`: three terms that lie `stride` apart. */
static void carry(double *terms, size_t stride, double elapsed)
{
    terms[0] += elapsed * (terms[stride] + elapsed / 2 * terms[2 * stride]);
    terms[stride] += elapsed * terms[2 * stride];
}

/* Moves a state on at a steady acceleration or, with a rate in radians a tick, around a circle. */
static void move(struct vector state[COURSE_TERMS], double rate, double t)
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

static double turn_rate(const struct vector state[COURSE_TERMS])
{
    double speed = vector_length(state[1]);

    return speed > 0 ? vector_length(vector_cross(vector_unit(state[1]), state[2])) / speed : 0;
}

static void predict(struct course_filter *filter, const struct model *model, double t)
{
    const double t2 = t * t;
    const double t3 = t2 * t;
    const double pushed[COURSE_TERMS][COURSE_TERMS] = {{t3 / 3, t2 / 2}, {t2 / 2, t}};
    const double jerked[COURSE_TERMS][COURSE_TERMS] = {
        {t3 * t2 / 20, t2 * t2 / 8, t3 / 6}, {t2 * t2 / 8, t3 / 3, t2 / 2}, {t3 / 6, t2 / 2, t}};
    double flat[COURSE_TERMS * COURSE_TERMS];

    move(filter->state, model->turns ? turn_rate(filter->state) : 0, t);
    memcpy(flat, filter->covariance, sizeof flat);
    for (size_t i = 0; i < COURSE_TERMS; i++)
        carry(&flat[i * COURSE_TERMS], 1, t);
    for (size_t i = 0; i < COURSE_TERMS; i++)
        carry(&flat[i], COURSE_TERMS, t);
    for (size_t i = 0; i < COURSE_TERMS; i++) {
        for (size_t j = 0; j < COURSE_TERMS; j++)
            filter->covariance[i][j] = flat[i * COURSE_TERMS + j] + model->push * pushed[i][j] +
                                       model->jerk * jerked[i][j];
    }
}

static void correct(struct course_filter *filter, struct vector place)
{
    struct vector error = vector_minus(place, filter->state[0]);
    double variance = filter->covariance[0][0] + 1;
    double shared[COURSE_TERMS];

    memcpy(shared, filter->covariance[0], sizeof shared);
    for (size_t i = 0; i < COURSE_TERMS; i++) {
        double gain = shared[i] / variance;

        filter->state[i] = vector_step(filter->state[i], error, gain);
        for (size_t j = 0; j < COURSE_TERMS; j++)
            filter->covariance[i][j] -= gain * shared[j];
    }
    filter->errors = MEMORY * filter->errors + vector_dot(error, error) / (3 * variance);
    filter->spreads = MEMORY * filter->spreads + log(variance);
}

void course_update(struct course *course, struct vector place, double tick)
{
    double least = INFINITY;

    course->weight = MEMORY * course->weight + 1;
    for (unsigned i = 0; i < COURSE_FILTERS; i++) {
        struct course_filter *filter = &course->filters[i];

        predict(filter, &models[i], tick - course->tick);
        correct(filter, place);

        /* Minus the log of its likelihood, at the noise that suits it best. */
        double misfit = course->weight * log(filter->errors + DBL_MIN) + filter->spreads;
        if (misfit < least) {
            least = misfit;
            course->best = i;
        }
    }
    course->tick = tick;
}

struct forecast course_forecast(const struct course *course, double tick)
{
    struct course_filter filter = course->filters[course->best];

    predict(&filter, &models[course->best], tick - course->tick);
    return (struct forecast){filter.state[0],
                             sqrt((filter.covariance[0][0] + 1) * filter.errors / course->weight)};
}

double forecast_cost(const struct forecast *forecast, double distance)
{
    double ratio = distance / forecast->deviation;

    return 3 * log(forecast->deviation) +
           (DEGREES_OF_FREEDOM + 3) / 2 * log1p(ratio * ratio / DEGREES_OF_FREEDOM);
}
