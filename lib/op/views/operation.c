/* The descriptor of voxels by views. */
#include "op/views/operation.h"

#include "device/select/rates.h"
#include "op/voxel/check.h"
#include "op/voxel/slabs.h"

static double estimate(const struct device *device)
{
    return device_is_gpu(device) ? device_flops(device) / 64 : 10e9;
}

static const struct throughput throughputs[] = {{"views", estimate}, {0}};

/* A lit pixel is uploaded with its position, and lights about one voxel. */
static struct cost cost_of(const void *problem)
{
    /* Measured on real video, for the sums of an image and the descent of an octree. */
    const double per_pixel = 500;
    const struct voxel_problem *views = problem;
    double pixels = (double)views->lit_pixels;

    return (struct cost){
        .arithmetic = pixels * per_pixel,
        .throughput = throughputs,
        .effort = pixels * per_pixel,
        .bytes_in = pixels * VOXEL_SPARSE_ELEMENT_SIZE,
        .bytes_out = pixels * VOXEL_SPARSE_ELEMENT_SIZE,
        .dispatches = (double)views->cameras,
    };
}

const struct operation views_operation = {
    .name = "views",
    .problem_size = sizeof(struct voxel_problem),
    .cost = cost_of,
    .throughputs = throughputs,
    .ref = &views_ref,
    .cpu = &views_cpu,
    .gpu = &views_gpu,
    .check = &voxel_check,
    .task = SLAB_TASK_TYPE,
    .benchmarks = views_benchmarks,
};
