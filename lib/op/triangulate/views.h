/* The cameras of a rig that have points, and the geometry of their lines of sight. */
#ifndef OP_VIEWS_H
#define OP_VIEWS_H

#include "camera/rig.h"
#include "op/image_tracks/image_tracks.h"

struct view {
    const struct camera_tracks *tracks;
    struct camera camera;
    struct vector origin;
    double focal;     /* pixels in a radian, in the middle of the image */
    double time_unit; /* the camera's seconds in a unit of its points' times */
    double period;    /* the rig's seconds from one of its frames to the next */

    /* In radians. */
    double noise;     /* the standard deviation along one axis */
    double tolerance; /* by which a line of sight may miss its object */
};

struct sight_line {
    const struct view *view;
    struct vector direction; /* of unit length */
    double weight;           /* its share of a detection */
};

/* A position, and the inverse of its covariance. */
struct estimate {
    struct vector position;
    double information[3][3];
};

/* Fills a view, but for its noise and tolerance, for each camera of `tracks`. `rate` is for those
 * that have only frame numbers, or is 0. */
MUST_CHECK int views_from_rig(struct view *views, const struct image_tracks *tracks,
                              const struct rig *rig, double rate);

/* By how much two lines miss each other, if each may turn by its own angle: a standard normal
 * deviate where those are their noise. Infinite if they meet behind a camera. */
double sight_lines_miss(const struct sight_line *a, double a_angle, const struct sight_line *b,
                        double b_angle);

/* The angle by which a line misses a point, as a chord of the unit sphere. */
double sight_line_miss(const struct sight_line *line, struct vector point);

/* The least squares of the angles. False if the lines are parallel. */
bool sight_lines_meet(const struct sight_line *lines, size_t count, struct estimate *estimate);

#endif
