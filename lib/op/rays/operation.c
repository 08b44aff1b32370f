/* The descriptor of voxels by rays. */
#include "op/rays/operation.h"

#include <math.h>

#include "device/select/rates.h"
#include "kernels/voxel/gpu/rays.h"
#include "op/voxel/check.h"
#include "op/voxel/slabs.h"

static double estimate(const struct device *device)
{
    return device_is_gpu(device) ? device_flops(device) / 32 : 10e9;
}

static const struct throughput throughputs[] = {{"rays", estimate}, {0}};

static struct cost cost_of(const void *problem)
{
    const double per_step = 25;
    const struct voxel_problem *rays = problem;
    const uint64_t *counts = rays->grid.counts;
    double voxels = (double)counts[0] * (double)counts[1] * (double)counts[2];
    double steps = (double)rays->lit_pixels * cbrt(voxels);

    return (struct cost){
        .arithmetic = steps * per_step,
        .throughput = throughputs,
        .effort = steps * per_step,
        .bytes_in = (double)rays->lit_pixels * (double)sizeof(rays_ray),
        .bytes_out = fmin(steps * VOXEL_SPARSE_ELEMENT_SIZE, voxels * sizeof(float)),
        .dispatches = (double)rays->cameras,
    };
}

const struct operation rays_operation = {
    .name = "rays",
    .problem_size = sizeof(struct voxel_problem),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &rays_ref,
    .cpu = &rays_cpu,
    .gpu = &rays_gpu,
    .check = &voxel_check,
    .task = SLAB_TASK_TYPE,
    .benchmarks = rays_benchmarks,
};
