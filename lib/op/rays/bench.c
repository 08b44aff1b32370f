#include "op/voxel/bench.h"
#include "op/rays/operation.h"

const struct bench_case rays_benchmarks[] = {
    {"rays/specks", "rays from small objects", VOXEL_METHOD(rays, false),
     VOXEL_RIG(10, 1920, 1080, 0.001, 500), .calibrates = true},
    {"rays/bodies", "rays from large objects", VOXEL_METHOD(rays, false),
     VOXEL_RIG(4, 1920, 1080, 0.02, 200)},
    {0},
};
