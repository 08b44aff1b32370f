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

struct plot;

/* Until plot_commit, a file at the path stays as it was. */
MUST_CHECK struct plot *plot_open(const char *path, enum up_axis up);

/* Very many are thinned out, so memory has a bound. */
MUST_CHECK int plot_add(struct plot *plot, const struct track_row *row);

/* Draws the rows into the file, which plot_commit then puts in its place. `cameras` is NULL if they
 * are in the world, and names those of rows in pixels. */
MUST_CHECK int plot_draw(struct plot *plot, const struct name_list *cameras);
MUST_CHECK int plot_commit(struct plot *plot);
void plot_free(struct plot *plot);

#endif
