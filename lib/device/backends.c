#include "device/backend.h"
#include "op/blur/operation.h"
#include "op/color/operation.h"
#include "op/matmul/operation.h"
#include "op/motion/operation.h"
#include "op/rays/operation.h"
#include "op/scale/operation.h"
#include "op/views/operation.h"

const struct backend *const backends[] = {&backend_ref,  &backend_cpu,    &backend_blas,
                                          &backend_cuda, &backend_vulkan, NULL};

/* For work whose only choice is between plain C on one thread and the best that the host has. */
static const struct offer any_case;

const struct implementation implementations[] = {
    {OPERATION_ELEMENTWISE, &backend_ref, &any_case},
    {OPERATION_ELEMENTWISE, &backend_cpu, &any_case},
    {OPERATION_MATMUL, &backend_ref, &ref_matmul.offer},
    {OPERATION_MATMUL, &backend_cpu, &cpu_matmul.offer},
    {OPERATION_MATMUL, &backend_blas, &blas_matmul.offer},
    {OPERATION_MATMUL, &backend_cuda, &gpu_matmul.offer},
    {OPERATION_MATMUL, &backend_vulkan, &gpu_matmul.offer},
    {OPERATION_SCALE, &backend_ref, &ref_scaling.offer},
    {OPERATION_SCALE, &backend_cpu, &cpu_scaling.offer},
    {OPERATION_SCALE, &backend_cuda, &gpu_scaling.offer},
    {OPERATION_SCALE, &backend_vulkan, &gpu_scaling.offer},
    {OPERATION_COLOR, &backend_ref, &ref_coloring.offer},
    {OPERATION_COLOR, &backend_cpu, &cpu_coloring.offer},
    {OPERATION_COLOR, &backend_cuda, &gpu_coloring.offer},
    {OPERATION_COLOR, &backend_vulkan, &gpu_coloring.offer},
    {OPERATION_BLUR, &backend_ref, &ref_blurring.offer},
    {OPERATION_BLUR, &backend_cpu, &cpu_blurring.offer},
    {OPERATION_BLUR, &backend_cuda, &gpu_blurring.offer},
    {OPERATION_BLUR, &backend_vulkan, &gpu_blurring.offer},
    {OPERATION_MOTION, &backend_ref, &ref_motion.offer},
    {OPERATION_MOTION, &backend_cpu, &cpu_motion.offer},
    {OPERATION_MOTION, &backend_cuda, &gpu_motion.offer},
    {OPERATION_MOTION, &backend_vulkan, &gpu_motion.offer},
    {OPERATION_VIEWS, &backend_ref, &ref_views.offer},
    {OPERATION_VIEWS, &backend_cpu, &cpu_views.offer},
    {OPERATION_VIEWS, &backend_cuda, &gpu_views.offer},
    {OPERATION_VIEWS, &backend_vulkan, &gpu_views.offer},
    {OPERATION_RAYS, &backend_ref, &ref_rays.offer},
    {OPERATION_RAYS, &backend_cpu, &cpu_rays.offer},
    {OPERATION_RAYS, &backend_cuda, &gpu_rays.offer},
    {OPERATION_RAYS, &backend_vulkan, &gpu_rays.offer},
    {0},
};
