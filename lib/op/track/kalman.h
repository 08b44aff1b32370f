/* Where an object is heading, learnt from where it has been.
 *
 * Several Kalman filters follow it, from steady to agile, and the one that has lately predicted
 * best speaks for all. Each learns the size of the noise from its own errors, so nothing here has
 * a unit of length. Time is in ticks, of about a frame. */
#ifndef OP_KALMAN_H
#define OP_KALMAN_H

#include "base/vector.h"

enum {
    COURSE_FILTERS = 8,
    COURSE_TERMS = 3 /* position, velocity, acceleration */
};

struct course {
    struct course_filter {
        struct vector state[COURSE_TERMS];
        double covariance[COURSE_TERMS][COURSE_TERMS]; /* alike on each axis; the noise is 1 */

        /* Sums in which the past fades: squared errors over their variances; logs of those. */
        double errors;
        double spreads;
    } filters[COURSE_FILTERS];
    double weight; /* how many places those sums stand for */
    unsigned best;
    double tick; /* of the last place */
};

struct forecast {
    struct vector place;
    double deviation; /* along each axis */
};

/* Begins with two places, the second at `tick` and the first `elapsed` before it. */
void course_start(struct course *course, struct vector first, struct vector second, double elapsed,
                  double tick);
void course_update(struct course *course, struct vector place, double tick);
struct forecast course_forecast(const struct course *course, double tick);

/* Minus the log of the likelihood that the object lies `distance` from the forecast, but for a
 * constant. It has long tails, as the deviation is itself an estimate. */
double forecast_cost(const struct forecast *forecast, double distance);

#endif
