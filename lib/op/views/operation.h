/* Voxels by agreement of views. op/voxel/job.h has the problem and the job.
 *
 * A voxel's footprint in an image is the rectangle around its eight projected corners, grown by
 * the slack. A camera has the voxel in view if it places all eight and the footprint's centre is in
 * its image. Its evidence is then the mean of the pixels that the footprint touches, each rounded
 * up to 21 bits of the image's greatest. The voxel's value is the K-th largest evidence. */
#ifndef OP_VIEWS_OPERATION_H
#define OP_VIEWS_OPERATION_H

#include "device/operation.h"
#include "op/bench/case.h"
#include "op/voxel/job.h"

extern const struct operation views_operation;

/* The parts of the descriptor. */
extern const struct implementation views_ref;
extern const struct implementation views_cpu;
extern const struct implementation views_gpu;
extern const struct bench_case views_benchmarks[];

#endif
