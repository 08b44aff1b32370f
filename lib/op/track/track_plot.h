/* Draws trajectories as SVG at one scale: from above and from the side, or as each camera saw them.
 */
#ifndef OP_TRACK_PLOT_H
#define OP_TRACK_PLOT_H

#include "base/name_list.h"
#include "op/track/track_row.h"

enum up_axis {
    UP_X,
    UP_Y,
    UP_Z,
    UP_MINUS_X,
    UP_MINUS_Y,
    UP_MINUS_Z,
};

static inline enum up_axis up_axis_nearest(struct vector up)
{
    unsigned axis = 2;

    for (unsigned other = 0; other < 2; other++)
        axis = fabs(up.at[other]) > fabs(up.at[axis]) ? other : axis;
    return (enum up_axis)(axis + (up.at[axis] < 0 ? UP_MINUS_X : UP_X));
}

struct plot;

/* Until plot_commit, a file at the path stays as it was. */
MUST_CHECK struct plot *plot_open(const char *path, enum up_axis up);

/* Very many are thinned out, so memory has a bound. */
MUST_CHECK int plot_add(struct plot *plot, const struct track_row *row);

/* Draws the rows into the file, which plot_commit then puts in its place. `cameras` is NULL if they
 * are in the world, and names those of rows in pixels. */
MUST_CHECK int plot_draw(struct plot *plot, const struct name_list *cameras);

struct plot_camera {
    const char *name; /* borrowed */
    struct vector position;
    struct vector direction; /* of length 1 */
    double half_angle;       /* of its view, in radians */
};

/* Instead of plot_draw, for rows in the world whose frames only give their order: adds cameras, and
 * then draws them with the rows. */
MUST_CHECK int plot_add_camera(struct plot *plot, const struct plot_camera *camera);
MUST_CHECK int plot_draw_scene(struct plot *plot, enum up_axis up, const char *caption);

MUST_CHECK int plot_commit(struct plot *plot);
void plot_free(struct plot *plot);

#endif
