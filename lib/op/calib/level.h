/* Which way is up, if cameras stand level: their x axes are then horizontal. */
#ifndef OP_CALIB_LEVEL_H
#define OP_CALIB_LEVEL_H

#include "op/calib/scene.h"

struct level {
    struct vector up; /* of length 1 */

    /* If not, because the cameras all look along one line or are not level, `up` is only the mean
     * of what is up in their images. */
    bool is_known;
};

struct level level_find(const struct scene *scene);

#endif
