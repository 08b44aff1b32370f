/* The Gauss-Newton equations of a model's cameras, with its points eliminated. */
#ifndef OP_CALIB_NORMAL_EQUATIONS_H
#define OP_CALIB_NORMAL_EQUATIONS_H

#include "op/calib/model.h"

/* The parameters of a camera that are not fixed. */
struct unknowns {
    size_t first; /* row */
    size_t count;
    unsigned char parameters[PARAMETERS];
};

struct normal_equations {
    struct unknowns cameras[CALIB_MAX_CAMERAS];
    size_t size;
    double *matrix; /* its lower triangle */
    double *gradient;
    double *factor;
    double *solution;
};

/* Free them even after a failure. */
MUST_CHECK int normal_equations_init(struct normal_equations *equations, const struct model *model);
void normal_equations_free(struct normal_equations *equations);

void normal_equations_build(struct normal_equations *equations, const struct model *model);

/* Sets `factor`, of the matrix with its diagonal times 1 + damping. False if that is singular. */
bool normal_equations_factor(struct normal_equations *equations, double damping);

/* Moves a point to where its cost is least, and sets its observations' errors. Returns the cost. */
double point_fit(const struct model *model, struct model_point *point);

/* Of the cameras' changes so far. */
double prior_cost(const struct model *model);

#endif
