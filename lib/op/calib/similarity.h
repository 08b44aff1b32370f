/* Changes of a world's axes, origin and unit. */
#ifndef OP_CALIB_SIMILARITY_H
#define OP_CALIB_SIMILARITY_H

#include "op/calib/scene.h"

/* x becomes scale * rotation * x + shift. */
struct similarity {
    double scale;
    struct vector axes[3]; /* the rows of the rotation: the new axes in the old world */
    struct vector shift;
};

struct vector similarity_rotate(const struct similarity *similarity, struct vector direction);
struct vector similarity_apply(const struct similarity *similarity, struct vector point);

/* Moves the cameras and the paths together, so that no pixel changes. */
void similarity_move_scene(const struct similarity *similarity, struct scene *scene);

/* The one that takes `from` nearest to `to`, by least squares. Neither may be all in one place. */
struct similarity similarity_fit(const struct vector *from, const struct vector *to, size_t count);

/* The standard deviations of points along their first two principal axes. */
struct spread {
    double length;
    double width;
};

struct spread spread_of(const struct vector *points, size_t count);

#endif
