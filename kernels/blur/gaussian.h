/* A separable Gaussian over three axes, in f32 or f64.
 *
 * The axes are blurred in order. Along each, a result is a sum that starts at 0 and adds
 * weight * sample for each tap that lies inside the axis, lowest first. It is then multiplied by a
 * scale that makes up for the taps outside. Each product and sum is rounded to the type, and a NaN
 * is always the same NaN. A tap on a zero changes nothing, so sparse work may leave it out. */
#ifndef KERNELS_BLUR_GAUSSIAN_H
#define KERNELS_BLUR_GAUSSIAN_H

#include "base/buffer.h"
#include "base/size.h"
#include "kernels/blur/convolve.h"
#include "kernels/common/span.h"

#define GAUSSIAN_MAX_SIGMA 10000.0

/* The data is [lengths[0], lengths[1], lengths[2], channels]. An image has one line a plane. */
struct gaussian_problem {
    size_t lengths[3]; /* none is 0 */
    size_t channels;
    double sigmas[3];
    enum dtype dtype;
    bool sparse; /* then it has one channel */
};

struct gaussian_axis {
    size_t length;
    size_t radius;   /* below the length */
    double *weights; /* 2 * radius + 1, each a value of the type */
    double *sums;    /* of the exact weights before each, and of all */
};

struct gaussian {
    struct gaussian_problem problem;
    struct gaussian_axis axes[3];
    size_t line_size; /* in bytes */
    size_t plane_size;
    size_t most_taps;
};

/* Free it even after a failure. */
MUST_CHECK int gaussian_init(struct gaussian *gaussian, const struct gaussian_problem *problem);
void gaussian_free(struct gaussian *gaussian);

/* The positions along an axis that the results at `positions` read. */
static inline struct span gaussian_reach(const struct gaussian_axis *axis, struct span positions)
{
    size_t first = positions.first - size_min(positions.first, axis->radius);

    return (struct span){
        first, size_min(positions.first + positions.count + axis->radius, axis->length) - first};
}

/* The terms of the sum for one position. */
struct gaussian_taps {
    struct span inputs;
    const double *weights;
    double scale; /* exactly 1 where no tap is outside */
};

static inline struct gaussian_taps gaussian_taps(const struct gaussian_axis *axis, size_t position)
{
    struct span inputs = gaussian_reach(axis, (struct span){position, 1});
    size_t first = inputs.first + axis->radius - position;
    double scale = inputs.count > 2 * axis->radius
                       ? 1
                       : axis->sums[2 * axis->radius + 1] /
                             (axis->sums[first + inputs.count] - axis->sums[first]);

    return (struct gaussian_taps){inputs, axis->weights + first, scale};
}

/* Some planes of a dense result. Input plane i is plane i % ring_planes of `ring`, and only those
 * in gaussian_reach of the job may be read. */
struct gaussian_job {
    const unsigned char *ring;
    size_t ring_planes;
    struct span planes;
    unsigned char *out;
};

/* `scratch` may be empty, and is kept for the next job. */
MUST_CHECK int gaussian_reference(const struct gaussian *gaussian, const struct gaussian_job *job,
                                  struct buffer *scratch);
MUST_CHECK int gaussian_dense(enum isa isa, const struct gaussian *gaussian,
                              const struct gaussian_job *job, struct buffer *scratch);

/* The pass along the last axis, for dense and sparse work: blurs some positions of a line. `in` and
 * `out` are at the first of them, and `in` has a radius of samples on each side, which are zeros
 * outside the line. `lines` has room for the taps. */
void gaussian_line(const struct gaussian *gaussian, convolve_kernel *convolve, const void **lines,
                   void *out, const void *in, struct span positions);

#endif
