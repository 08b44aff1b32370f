/* Voxels by rays. op/voxel/job.h has the problem and the job.
 *
 * Each pixel above the least value sends a ray from its camera through its centre. Every voxel that
 * the ray crosses gains value / (1 + attenuation * the distance at which the ray enters it). `ref`
 * and `cpu` add in f64, view by view and pixel by pixel, and round once. A GPU's sums are within
 * 2e-7 of theirs, and it may emit one that has rounded to 0. */
#ifndef OP_RAYS_OPERATION_H
#define OP_RAYS_OPERATION_H

#include "device/operation.h"
#include "op/bench/case.h"
#include "op/voxel/job.h"

extern const struct operation rays_operation;

/* The parts of the descriptor. */
extern const struct implementation rays_ref;
extern const struct implementation rays_cpu;
extern const struct implementation rays_gpu;
extern const struct bench_case rays_benchmarks[];

#endif
