#include "op/scale/gpu_taps.h"

#include "kernels/common/gpu/dialect.h"

static void fill_spans(struct gpu_taps *gpu, const struct span *spans)
{
    uint32_t *firsts = gpu_table_row(gpu->spans, GPU_TAPS_FIRST);
    uint32_t *counts = gpu_table_row(gpu->spans, GPU_TAPS_COUNT);
    double least = INFINITY;
    double most = -INFINITY;

    for (size_t i = 0; i < gpu->axis.outputs; i++) {
        double lead = (double)spans[i].first - (double)i * gpu->axis.step;

        firsts[i] = (uint32_t)spans[i].first;
        counts[i] = (uint32_t)spans[i].count;
        least = lead < least ? lead : least;
        most = lead > most ? lead : most;
    }
    gpu->drift = most - least;
}

static void fill_weights(const struct gpu_taps *gpu, const struct taps *taps)
{
    uint32_t *words = gpu_table_row(gpu->weights, 0);

    for (size_t i = 0; i < gpu->axis.outputs; i++) {
        struct span span = taps->spans[i];
        size_t at = i * taps->stride;

        for (size_t k = 0; k < span.count; k++)
            words[k * gpu->axis.outputs + i] = taps->fixed
                                                   ? (uint32_t)taps->fixed[at + span.first % 2 + k]
                                                   : float_bits(taps->reals[at + k]);
    }
}

int gpu_taps_init(struct gpu_taps *gpu, struct device *device, const struct resample_axis *axis,
                  const struct taps *taps)
{
    *gpu = (struct gpu_taps){*axis, gpu_table_new(device, GPU_TAPS_SPAN_ROWS, axis->outputs),
                             .shift = taps->shift};
    if (!gpu->spans)
        return -1;
    fill_spans(gpu, taps->spans);
    gpu->terms = gpu_taps_longest(gpu, (struct span){0, axis->outputs});
    if (!taps->fixed && !taps->reals)
        return 0;
    gpu->weights = gpu_table_new(device, gpu->terms, axis->outputs);
    if (!gpu->weights)
        return -1;
    fill_weights(gpu, taps);
    return 0;
}

void gpu_taps_free(struct gpu_taps *gpu)
{
    gpu_table_free(gpu->spans);
    gpu_table_free(gpu->weights);
}

int gpu_taps_use(const struct gpu_taps *gpu, struct gpu_queue *queue)
{
    if (gpu_table_use(gpu->spans, queue) < 0)
        return -1;
    return gpu->weights ? gpu_table_use(gpu->weights, queue) : 0;
}

size_t gpu_taps_longest(const struct gpu_taps *gpu, struct span outputs)
{
    const uint32_t *counts = gpu_table_row(gpu->spans, GPU_TAPS_COUNT);
    size_t longest = 0;

    for (size_t i = outputs.first; i < outputs.first + outputs.count; i++)
        longest = size_max(longest, counts[i]);
    return longest;
}

/* Spans have lost the weights that are zero, so they do not always move forward. */
struct span gpu_taps_reach(const struct gpu_taps *gpu, struct span outputs, struct span terms)
{
    const uint32_t *firsts = gpu_table_row(gpu->spans, GPU_TAPS_FIRST);
    const uint32_t *counts = gpu_table_row(gpu->spans, GPU_TAPS_COUNT);
    size_t first = SIZE_MAX;
    size_t end = 0;

    for (size_t i = outputs.first; i < outputs.first + outputs.count; i++) {
        if (counts[i] <= terms.first)
            continue;
        first = size_min(first, firsts[i] + terms.first);
        end = size_max(end, firsts[i] + size_min(counts[i], terms.first + terms.count));
    }
    return (struct span){first, end - first};
}

size_t gpu_taps_widest(const struct gpu_taps *gpu, size_t outputs, size_t terms)
{
    double spread = outputs > 1 ? (double)(outputs - 1) * fabs(gpu->axis.step) + gpu->drift : 0;

    return size_min((size_t)ceil(spread) + terms, gpu->axis.inputs);
}
