/* Smooths a path in the world as far as its noise explains. */
#ifndef OP_PATH_FIT_H
#define OP_PATH_FIT_H

#include "op/triangulate/views.h"

struct path_point {
    double time; /* in units of about the step from one point to the next */
    struct estimate *estimate;
};

/* Replaces the positions of points in order of time. `scratch` may be shared between calls. */
MUST_CHECK int path_fit(const struct path_point *points, size_t count, struct buffer *scratch);

#endif
