/* Small cubes of a grid, in which its sparse voxels are collected to be checked. */
#ifndef OP_VOXEL_BENCH_WINDOWS_H
#define OP_VOXEL_BENCH_WINDOWS_H

#include "base/error.h"
#include "stream/grid.h"

enum {
    WINDOW_SIDE = 20,
    WINDOW_VOLUME = WINDOW_SIDE * WINDOW_SIDE * WINDOW_SIDE
};

struct grid_window {
    uint64_t grid_side;
    uint64_t side;
    uint64_t corner[3];
    uint64_t first; /* the offsets in the grid between which it lies */
    uint64_t end;
    float values[WINDOW_VOLUME];
};

/* Empties a window, and puts it around a place in a cubic grid whose voxels have side 1. */
void window_open(struct grid_window *window, uint64_t grid_side, struct vector center);

/* The window as a grid of its own. */
struct voxel_grid window_grid(const struct grid_window *window);

/* Keeps those of some consecutive voxels that lie in it. */
void window_take(struct grid_window *window, uint64_t offset, const float *values, size_t count);

/* The norm of the difference may be `tolerance` times that of what is expected. */
MUST_CHECK int window_compare(const struct grid_window *found, const struct grid_window *expected,
                              double tolerance);

#endif
