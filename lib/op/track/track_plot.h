/* Draws trajectories as SVG: from above and from the side, at one scale. */
#ifndef OP_TRACK_PLOT_H
#define OP_TRACK_PLOT_H

#include "op/track/length_filter.h"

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

/* Rows come in order of frame. Very many are thinned out, so memory has a bound. */
MUST_CHECK int plot_add(struct plot *plot, const struct track_row *row);

/* Draws the rows into the file, which plot_commit then puts in its place. */
MUST_CHECK int plot_draw(struct plot *plot);
MUST_CHECK int plot_commit(struct plot *plot);
void plot_free(struct plot *plot);

#endif
