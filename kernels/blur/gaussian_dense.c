/* Each line of a result passes through all three axes while it is in the nearest caches. */
#include <string.h>

#include "kernels/blur/gaussian.h"

/* All planes of a job are done for one chunk of lines of this size before the next, so that the
 * input which they share is read from the level 2 cache. */
#define CHUNK_SIZE (16 * KIB)

struct work {
    const struct gaussian *gaussian;
    const struct gaussian_job *job;
    convolve_kernel *convolve;
    const void **lines;
    unsigned char *padded; /* a line, between zeros */

    /* For each plane of the job, a ring of its latest lines, blurred along the first axis. */
    unsigned char *rings;
    size_t ring_lines;
    size_t pitch;
};

static void rescale(const struct gaussian *gaussian, void *out, struct span positions,
                    size_t position)
{
    size_t channels = gaussian->problem.channels;
    size_t first = (position - positions.first) * channels;
    double scale = gaussian_taps(&gaussian->axes[2], position).scale;

    for (size_t i = first; i < first + channels; i++) {
        if (gaussian->problem.dtype == DTYPE_F32)
            ((float *)out)[i] *= (float)scale;
        else
            ((double *)out)[i] *= scale;
    }
}

void gaussian_line(const struct gaussian *gaussian, convolve_kernel *convolve, const void **lines,
                   void *out, const void *in, struct span positions)
{
    const struct gaussian_axis *axis = &gaussian->axes[2];
    size_t step = gaussian->problem.channels * dtype_size(gaussian->problem.dtype);
    size_t end = positions.first + positions.count;
    struct convolution convolution = {lines, axis->weights, 2 * axis->radius + 1, 1};
    size_t position = positions.first;

    for (size_t i = 0; i < convolution.line_count; i++)
        lines[i] = (const char *)in - axis->radius * step + i * step;
    convolve(out, &convolution, positions.count * gaussian->problem.channels);
    for (; position < size_min(axis->radius, end); position++)
        rescale(gaussian, out, positions, position);
    for (position = size_max(position, axis->length - axis->radius); position < end; position++)
        rescale(gaussian, out, positions, position);
}

/* The line for position p of the axis is at base + p % period * pitch. */
static void convolve_across(const struct work *work, void *out, const struct gaussian_taps *taps,
                            const unsigned char *base, size_t period, size_t pitch)
{
    const struct gaussian_problem *problem = &work->gaussian->problem;
    struct convolution convolution = {work->lines, taps->weights, taps->inputs.count, taps->scale};

    for (size_t i = 0, at = taps->inputs.first % period; i < taps->inputs.count; i++) {
        work->lines[i] = base + at * pitch;
        at = at + 1 < period ? at + 1 : 0;
    }
    work->convolve(out, &convolution, problem->lengths[2] * problem->channels);
}

static void blur_chunk(const struct work *work, size_t plane, struct span lines)
{
    const struct gaussian *gaussian = work->gaussian;
    const struct gaussian_job *job = work->job;
    const struct gaussian_axis *axes = gaussian->axes;
    const struct gaussian_taps planes = gaussian_taps(&axes[0], job->planes.first + plane);
    unsigned char *ring =
        work->rings + (axes[1].length > 1 ? plane : 0) * work->ring_lines * work->pitch;
    size_t next = lines.first == 0 ? 0 : lines.first + axes[1].radius;

    for (size_t line = lines.first; line < lines.first + lines.count; line++) {
        struct gaussian_taps taps = gaussian_taps(&axes[1], line);

        /* With one line to a plane, the second pass would only multiply by 1. */
        for (; next < taps.inputs.first + taps.inputs.count; next++)
            convolve_across(work,
                            axes[1].length > 1 ? ring + next % work->ring_lines * work->pitch
                                               : work->padded,
                            &planes, job->ring + next * gaussian->line_size, job->ring_planes,
                            gaussian->plane_size);
        if (axes[1].length > 1)
            convolve_across(work, work->padded, &taps, ring, work->ring_lines, work->pitch);
        gaussian_line(gaussian, work->convolve, work->lines,
                      job->out + plane * gaussian->plane_size + line * gaussian->line_size,
                      work->padded, (struct span){0, axes[2].length});
    }
}

int gaussian_dense(enum isa isa, const struct gaussian *gaussian, const struct gaussian_job *job,
                   struct buffer *scratch)
{
    const struct gaussian_axis *axes = gaussian->axes;
    struct work work = {
        gaussian,
        job,
        convolve_kernel_for(isa, gaussian->problem.dtype),
        .ring_lines = size_clamp(axes[1].length, 1, 2 * axes[1].radius + 1),
        .pitch = size_round_up(gaussian->line_size, BUFFER_ALIGNMENT),
    };
    size_t table = size_round_up(gaussian->most_taps * sizeof *work.lines, BUFFER_ALIGNMENT);
    size_t margin =
        size_round_up(axes[2].radius * (gaussian->line_size / axes[2].length), BUFFER_ALIGNMENT);
    size_t rings = table + margin + work.pitch + margin;
    size_t ring_count = axes[1].length > 1 ? job->planes.count : 1;

    if (buffer_prepare(scratch, rings + ring_count * work.ring_lines * work.pitch, 1) < 0)
        return -1;
    memset(scratch->data, 0, rings);
    work.lines = (void *)scratch->data;
    work.padded = scratch->data + table + margin;
    work.rings = scratch->data + rings;

    size_t chunk = size_div_up(CHUNK_SIZE, gaussian->line_size);
    for (size_t line = 0; line < axes[1].length; line += chunk) {
        for (size_t plane = 0; plane < job->planes.count; plane++)
            blur_chunk(&work, plane, (struct span){line, size_min(chunk, axes[1].length - line)});
    }
    return 0;
}
