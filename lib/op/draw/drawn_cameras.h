/* The cameras of the footage, and how the points of a table are drawn in each. */
#ifndef OP_DRAWN_CAMERAS_H
#define OP_DRAWN_CAMERAS_H

#include "camera/rig.h"
#include "op/draw/markers.h"

struct drawn_camera {
    bool is_paired;
    size_t partner; /* its place in the rig, or among the table's cameras */
    bool warned_of_fit;
    uint64_t shown; /* objects so far */
};

/* Set the first five as in struct draw_options, and leave the rest zero. */
struct drawn_cameras {
    const struct points *points;
    const struct rig *rig;
    const struct rig *clocks;
    bool is_retimed;
    uint64_t trail;

    struct name_list names;
    struct drawn_camera cameras[RIG_MAX_CAMERAS];
    struct buffer traces;
};

/* Gives a camera's index, and adds it if it is new. */
MUST_CHECK int drawn_cameras_find(struct drawn_cameras *all, const char *name, size_t *index);

/* Draws the objects of the moment that an image's tags state, which include `frame`. At its first
 * image a camera is paired with the rig or the table, so the others should be known by then. */
MUST_CHECK int drawn_cameras_draw(struct drawn_cameras *all, size_t index, struct bitmap *image);

/* Warns of the cameras in which no object has been drawn. */
void drawn_cameras_report(const struct drawn_cameras *all);

void drawn_cameras_free(struct drawn_cameras *all);

#endif
