/* Finds gravity in paths of any unit, from their stretches of free fall. */
#ifndef OP_CALIB_FREE_FALL_H
#define OP_CALIB_FREE_FALL_H

#include "op/calib/level.h"

struct free_fall {
    size_t stretches;           /* 0 if no acceleration stands out as gravity */
    struct vector acceleration; /* in the scene's unit per second squared */
    double error;               /* its standard error, as a share of it */
    bool is_certain;            /* it would count even if the cameras' roll contradicted it */
};

/* `level` decides between accelerations that are otherwise as likely. Fails only for memory. */
MUST_CHECK int free_fall_find(const struct scene *scene, struct level level,
                              struct free_fall *result);

#endif
