/* The automatic thresholds of motion. */
#ifndef OP_MOTION_NOISE_H
#define OP_MOTION_NOISE_H

#include "kernels/motion/motion.h"
#include "op/motion/luma.h"

enum {
    NOISE_MOST_CELLS = 32 /* along a side */
};

/* The cells that an image is cut into, each with a threshold. Zero `thresholds` before the first
 * use, and free it. */
struct noise_map {
    size_t width; /* of the image */
    size_t columns;
    size_t rows;
    size_t cell_height;
    float moving[NOISE_MOST_CELLS][NOISE_MOST_CELLS];   /* the share of each that clearly moves */
    bool is_grainy[NOISE_MOST_CELLS][NOISE_MOST_CELLS]; /* lies among cells of sensor noise */
    struct buffer thresholds;                           /* as a job takes them */
};

static inline size_t noise_map_left(const struct noise_map *map, size_t column)
{
    return column * map->width / map->columns;
}

/* Gives a job the thresholds below which its differences are noise, held in `map`. They depend on
 * that job's images alone, so they follow the light from frame to frame and need no lead-in of
 * their own. `level` is as in struct brightness. */
MUST_CHECK int motion_noise_thresholds(const struct host *host, const struct luma *now,
                                       double level, struct noise_map *map, struct motion_job *job);

#endif
