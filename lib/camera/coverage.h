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

/* Grows a box to enclose another. BOX_EMPTY encloses nothing. */
void box_include(struct box *box, struct box other);
#define BOX_EMPTY \
    ((struct box){{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}})

bool box_contains(struct box outer, struct box inner);

/* The mean of the cameras' positions. */
struct vector coverage_middle(const struct rig *rig);

/* The greatest distance between two cameras. */
double coverage_span(const struct rig *rig);

/* Encloses what at least `views` cameras see within `range` of their middle, along each axis. False
 * if that is nothing. A camera that moves counts where it first stands. */
bool coverage_shared(const struct rig *rig, size_t views, double range, struct box *box);

#endif
