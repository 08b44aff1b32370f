/* The weights, and the definition in plain C. */
#include "kernels/blur/gaussian.h"

#include <math.h>
#include <stdlib.h>

/* A double holds the product or sum of two floats closely enough that rounding it again gives what
 * arithmetic in floats would. */
static double rounded(enum dtype dtype, double value)
{
    return dtype == DTYPE_F32 ? (float)value : value;
}

static int init_axis(struct gaussian_axis *axis, size_t length, double sigma, enum dtype dtype)
{
    axis->length = length;
    axis->radius = size_min((size_t)fmax(floor(3 * sigma), 1), length - 1);

    size_t count = 2 * axis->radius + 1;
    axis->weights = allocate(2 * count + 1, sizeof(double));
    if (!axis->weights)
        return -1;
    axis->sums = axis->weights + count;
    for (size_t i = 0; i < count; i++) {
        double offset = (double)i - (double)axis->radius;

        axis->weights[i] = offset == 0 ? 1 : exp(-0.5 * (offset / sigma) * (offset / sigma));
        axis->sums[i + 1] = axis->sums[i] + axis->weights[i];
    }
    for (size_t i = 0; i < count; i++)
        axis->weights[i] = rounded(dtype, axis->weights[i] / axis->sums[count]);
    return 0;
}

int gaussian_init(struct gaussian *gaussian, const struct gaussian_problem *problem)
{
    size_t line_size = problem->lengths[2] * problem->channels * dtype_size(problem->dtype);

    *gaussian = (struct gaussian){*problem, .line_size = line_size,
                                  .plane_size = problem->lengths[1] * line_size};
    for (unsigned i = 0; i < 3; i++) {
        if (init_axis(&gaussian->axes[i], problem->lengths[i], problem->sigmas[i], problem->dtype) <
            0)
            return -1;
        gaussian->most_taps = size_max(gaussian->most_taps, 2 * gaussian->axes[i].radius + 1);
    }
    return 0;
}

void gaussian_free(struct gaussian *gaussian)
{
    for (unsigned i = 0; i < 3; i++)
        free(gaussian->axes[i].weights);
    *gaussian = (struct gaussian){0};
}

static double load(enum dtype dtype, const void *data, size_t index)
{
    return dtype == DTYPE_F32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

static void store(enum dtype dtype, void *data, size_t index, double value)
{
    value = isnan(value) ? NAN : value;
    if (dtype == DTYPE_F32)
        ((float *)data)[index] = (float)value;
    else
        ((double *)data)[index] = value;
}

/* The sample for position p of the axis is in[start + p % period * stride]. */
static double convolve(enum dtype dtype, const struct gaussian_taps *taps, const void *in,
                       size_t start, size_t stride, size_t period)
{
    double sum = 0;

    for (size_t i = 0; i < taps->inputs.count; i++) {
        double sample = load(dtype, in, start + (taps->inputs.first + i) % period * stride);

        sum = rounded(dtype, sum + rounded(dtype, taps->weights[i] * sample));
    }
    return sum * rounded(dtype, taps->scale);
}

static void blur_within(enum dtype dtype, const struct gaussian_axis *axis, size_t stride,
                        void *out, const void *in, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t position = i / stride % axis->length;
        struct gaussian_taps taps = gaussian_taps(axis, position);

        store(dtype, out, i,
              convolve(dtype, &taps, in, i - position * stride, stride, axis->length));
    }
}

int gaussian_reference(const struct gaussian *gaussian, const struct gaussian_job *job,
                       struct buffer *scratch)
{
    enum dtype dtype = gaussian->problem.dtype;
    size_t count = gaussian->plane_size / dtype_size(dtype);

    if (buffer_prepare(scratch, gaussian->plane_size, 1) < 0)
        return -1;
    for (size_t plane = 0; plane < job->planes.count; plane++) {
        struct gaussian_taps taps = gaussian_taps(&gaussian->axes[0], job->planes.first + plane);
        void *out = job->out + plane * gaussian->plane_size;

        for (size_t i = 0; i < count; i++)
            store(dtype, out, i, convolve(dtype, &taps, job->ring, i, count, job->ring_planes));
        blur_within(dtype, &gaussian->axes[1], gaussian->line_size / dtype_size(dtype),
                    scratch->data, out, count);
        blur_within(dtype, &gaussian->axes[2], gaussian->problem.channels, out, scratch->data,
                    count);
    }
    return 0;
}
