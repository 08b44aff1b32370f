/* The benchmark of both voxel methods. */
#ifndef OP_VOXEL_BENCH_H
#define OP_VOXEL_BENCH_H

#include "op/bench/trial.h"

struct voxel_variant {
    const struct operation *method;
    bool from_images; /* each run finds the motion first */
};

extern const struct benchmark voxel_benchmark;

/* Motion and then either method, at the sizes of a large rig. */
extern const struct bench_case voxel_pipeline_benchmarks[];

/* For a struct bench_case. */
/* clang-format off */
#define VOXEL_METHOD(name, from_images) \
    &voxel_benchmark, &(const struct voxel_variant){&name##_operation, from_images}
#define VOXEL_RIG(count, width, height, share, side) \
    {.cameras = (count), .image = {width, height}, .moving = (share), .grid = (side)}
/* clang-format on */

#endif
