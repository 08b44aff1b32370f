#include "op/voxel/bench.h"
#include "op/views/operation.h"

const struct bench_case views_benchmarks[] = {
    {"views/specks", "agreement of views on small objects", VOXEL_METHOD(views, false),
     VOXEL_RIG(10, 1920, 1080, 0.001, 500), .calibrates = true},
    {"views/bodies", "agreement of views on large objects", VOXEL_METHOD(views, false),
     VOXEL_RIG(4, 1920, 1080, 0.05, 100)},
    {0},
};
