#include "op/voxel/bench_windows.h"

#include <inttypes.h>

#include "base/size.h"
#include "op/bench/trial.h"

void window_open(struct grid_window *window, uint64_t grid_side, struct vector center)
{
    *window = (struct grid_window){grid_side, size_min(grid_side, WINDOW_SIDE)};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t low = (uint64_t)fmax(center.at[axis] - WINDOW_SIDE / 2.0, 0);

        window->corner[axis] = size_min(low, grid_side - window->side);
    }
    window->first = window->corner[0] * grid_side * grid_side;
    window->end = window->first + window->side * grid_side * grid_side;
}

struct voxel_grid window_grid(const struct grid_window *window)
{
    const uint64_t *corner = window->corner;

    return (struct voxel_grid){{window->side, window->side, window->side},
                               {{(double)corner[0], (double)corner[1], (double)corner[2]}},
                               1};
}

void window_take(struct grid_window *window, uint64_t offset, const float *values, size_t count)
{
    uint64_t begin = size_max(offset, window->first);
    uint64_t end = size_min(offset + count, window->end);

    if (begin >= end)
        return;
    for (uint64_t line = begin / window->grid_side; line * window->grid_side < end; line++) {
        uint64_t x = line / window->grid_side - window->corner[0];
        uint64_t y = line % window->grid_side - window->corner[1]; /* wraps round below it */
        uint64_t start = line * window->grid_side + window->corner[2];

        for (uint64_t at = size_max(start, begin);
             y < window->side && at < size_min(start + window->side, end); at++)
            window->values[(x * window->side + y) * window->side + at - start] =
                values[at - offset];
    }
}

int window_compare(const struct grid_window *found, const struct grid_window *expected,
                   double tolerance)
{
    double error = 0;
    double norm = 0;

    for (size_t i = 0; i < WINDOW_VOLUME; i++) {
        error += pow((double)found->values[i] - expected->values[i], 2);
        norm += pow(expected->values[i], 2);
    }
    if (sqrt(error) <= tolerance * sqrt(norm))
        return 0;
    return fail_wrong("found the voxels from [%" PRIu64 ",%" PRIu64 ",%" PRIu64
                      "] off by %.3g in norm, expected at most %.3g",
                      found->corner[0], found->corner[1], found->corner[2], sqrt(error),
                      tolerance * sqrt(norm));
}
