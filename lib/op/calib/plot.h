/* Plots the cameras and the paths of a scene. */
#ifndef OP_CALIB_PLOT_H
#define OP_CALIB_PLOT_H

#include "op/calib/world.h"

/* Draws into a plot from plot_open, which plot_commit then puts in its place. `world` is NULL for a
 * rig's own world, of which nothing is known. */
MUST_CHECK int plot_scene(struct plot *plot, const struct scene *scene, const struct world *world);

#endif
