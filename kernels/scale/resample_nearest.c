/* FILTER_NEAREST, which only copies pixels. */
#include <string.h>

#include "kernels/common/vector.h"
#include "kernels/scale/resample_tiled.h"

/* With `size` a constant, each copy is a move or two. */
KERNEL_INLINE void pick(char *out, const char *in, const struct span *spans, size_t count,
                        size_t size)
{
    for (size_t x = 0; x < count; x++)
        memcpy(out + x * size, in + spans[x].first * size, size);
}

static void pick_row(char *out, const char *in, const struct resampler *resampler, size_t size)
{
    const struct resample_axis *axis = &resampler->problem.x;
    const struct span *spans = resampler->x.spans;

    if (axis->step == 1 && spans[axis->outputs - 1].first == spans[0].first + axis->outputs - 1)
        memcpy(out, in + spans[0].first * size, axis->outputs * size);
    else if (size == 1)
        pick(out, in, spans, axis->outputs, 1);
    else if (size == 2)
        pick(out, in, spans, axis->outputs, 2);
    else if (size == 3)
        pick(out, in, spans, axis->outputs, 3);
    else if (size == 4)
        pick(out, in, spans, axis->outputs, 4);
    else
        pick(out, in, spans, axis->outputs, size);
}

void resample_nearest(const struct resampler *resampler, const struct resample_job *job)
{
    const struct resample_problem *problem = &resampler->problem;
    const struct span *spans = resampler->y.spans + job->first;
    size_t size = resample_pixel_size(problem);
    size_t row_size = problem->x.outputs * size;

    for (size_t y = 0; y < job->rows; y++) {
        char *out = (char *)job->out + y * row_size;

        if (y > 0 && spans[y].first == spans[y - 1].first)
            memcpy(out, out - row_size, row_size);
        else
            pick_row(out, (const char *)job->in + spans[y].first * problem->x.inputs * size,
                     resampler, size);
    }
}
