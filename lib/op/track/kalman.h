/* Predicts an object's position from its earlier ones.
 *
 * A bank of Kalman filters with different process noise follows it, and the one with the best
 * recent likelihood makes the prediction. Each estimates the measurement noise from its own errors,
 * so nothing here has a unit of length. Time is in ticks, of about a frame. */
#ifndef OP_KALMAN_H
#define OP_KALMAN_H

#include "base/vector.h"

enum {
    KALMAN_FILTERS = 8,
    KALMAN_STATES = 3 /* position, velocity, acceleration */
};

struct kalman_bank {
    struct kalman_filter {
        struct vector state[KALMAN_STATES];
        double covariance[KALMAN_STATES][KALMAN_STATES]; /* the same on each axis; for unit noise */

        /* Exponentially decaying sums: of squared errors over their variances, and of the logs of
         * those variances. */
        double errors;
        double log_variances;
    } filters[KALMAN_FILTERS];
    double weight; /* how many positions those sums stand for */
    unsigned best;
    double tick; /* of the last position */
};

struct prediction {
    struct vector position;
    double deviation; /* along each axis */
};

/* Begins with two positions, the second at `tick` and the first `elapsed` before it. */
void kalman_start(struct kalman_bank *bank, struct vector first, struct vector second,
                  double elapsed, double tick);
void kalman_update(struct kalman_bank *bank, struct vector position, double tick);
struct prediction kalman_predict(const struct kalman_bank *bank, double tick);

/* The negative log-likelihood, up to a constant, that the object lies `distance` from the
 * prediction. It uses Student's t, because the deviation is itself an estimate. */
double prediction_cost(const struct prediction *prediction, double distance);

#endif
