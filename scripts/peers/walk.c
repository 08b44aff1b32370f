/* Amanatides and Woo's voxel walk on one thread, in its simplest form: a peer for vvoxel.
 *
 * Usage: walk SIDE WIDTH HEIGHT VIEW... >GRID
 * A view is a struct camera and then its u8 pixels. The grid is f32 [X,Y,Z], with its low corner at
 * the origin and voxels of side 1. No ray may run along an axis. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct camera {
    double position[3];
    double to_ray[3][3]; /* from (x, y, 1) of a pixel */
};

static void walk(float *grid, long side, const double from[3], const double direction[3],
                 float value)
{
    double enter = 0;
    double leave = INFINITY;
    long index[3];
    long step[3];
    double next[3];
    double period[3];

    for (int axis = 0; axis < 3; axis++) {
        double low = -from[axis] / direction[axis];
        double high = ((double)side - from[axis]) / direction[axis];

        enter = fmax(enter, fmin(low, high));
        leave = fmin(leave, fmax(low, high));
    }
    if (enter >= leave)
        return;
    for (int axis = 0; axis < 3; axis++) {
        index[axis] = (long)fmin(fmax(from[axis] + enter * direction[axis], 0), (double)side - 1);
        step[axis] = direction[axis] > 0 ? 1 : -1;
        next[axis] = ((double)(index[axis] + (direction[axis] > 0)) - from[axis]) / direction[axis];
        period[axis] = 1 / fabs(direction[axis]);
    }
    for (;;) {
        int axis = next[0] < next[1] ? (next[0] < next[2] ? 0 : 2) : (next[1] < next[2] ? 1 : 2);

        grid[(index[0] * side + index[1]) * side + index[2]] += value;
        index[axis] += step[axis];
        next[axis] += period[axis];
        if (index[axis] < 0 || index[axis] >= side)
            return;
    }
}

static void add_view(float *grid, long side, long width, long height, const char *path)
{
    FILE *file = fopen(path, "rb");
    struct camera camera;

    if (!file || fread(&camera, sizeof camera, 1, file) != 1)
        errx(1, "cannot read %s", path);
    for (long y = 0; y < height; y++) {
        for (long x = 0; x < width; x++) {
            int value = getc_unlocked(file);
            double direction[3];

            if (value <= 0)
                continue;
            for (int axis = 0; axis < 3; axis++) {
                const double *row = camera.to_ray[axis];

                direction[axis] = row[0] * (double)x + row[1] * (double)y + row[2];
            }
            walk(grid, side, camera.position, direction, (float)value);
        }
    }
    fclose(file);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        errx(2, "expected SIDE WIDTH HEIGHT VIEW...");

    long side = strtol(argv[1], NULL, 10);
    size_t count = (size_t)(side * side * side);
    float *grid = calloc(count, sizeof *grid);
    if (!grid)
        err(1, "cannot hold the grid");
    for (int i = 4; i < argc; i++)
        add_view(grid, side, strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10), argv[i]);
    if (fwrite(grid, sizeof *grid, count, stdout) != count || fflush(stdout) != 0)
        err(1, "cannot write the grid");
    free(grid);
    return 0;
}
