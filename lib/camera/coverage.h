/* Which parts of the world a rig sees. */
#ifndef CAMERA_COVERAGE_H
#define CAMERA_COVERAGE_H

#include "camera/rig.h"

struct box {
    struct vector low;
    struct vector high;
};

/* Whether a camera may see any of a box at any of its moments. False is certain. */
bool coverage_reaches(const struct rig *rig, size_t index, struct box box);

/* The greatest distance between two cameras. */
double coverage_span(const struct rig *rig);

/* The bounds of what at least `views` cameras see within `range` of each. False if that is nothing.
 * A camera that moves counts where it first stands. */
bool coverage_shared(const struct rig *rig, size_t views, double range, struct box *box);

#endif
