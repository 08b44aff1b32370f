/* The taps of resample.h along one axis, as tables for the kernels of kernels/scale/gpu/scale.h. */
#ifndef OP_SCALE_GPU_TAPS_H
#define OP_SCALE_GPU_TAPS_H

#include "device/gpu/gpu_table.h"
#include "kernels/scale/resample.h"

enum {
    GPU_TAPS_FIRST,
    GPU_TAPS_COUNT,
    GPU_TAPS_SPAN_ROWS,
};

/* Both tables have a column for each output, so that neighbouring threads read neighbouring words.
 * An output's term k is its input first + k. */
struct gpu_taps {
    struct resample_axis axis;
    struct gpu_table *spans;   /* with the rows above */
    struct gpu_table *weights; /* a row for each term, i32 or f32; NULL for FILTER_NEAREST */
    size_t terms;              /* the most of any output */
    unsigned shift;
    double drift; /* the range of first - output * step */
};

/* The axis has at most UINT32_MAX inputs. Free it even if this fails. */
MUST_CHECK int gpu_taps_init(struct gpu_taps *gpu, struct device *device,
                             const struct resample_axis *axis, const struct taps *taps);
void gpu_taps_free(struct gpu_taps *gpu);

/* As gpu_table_use. */
MUST_CHECK int gpu_taps_use(const struct gpu_taps *gpu, struct gpu_queue *queue);

/* The most terms that any of these outputs has. */
size_t gpu_taps_longest(const struct gpu_taps *gpu, struct span outputs);

/* The inputs that some terms of some outputs read. */
struct span gpu_taps_reach(const struct gpu_taps *gpu, struct span outputs, struct span terms);

/* A bound on the count of those, wherever the outputs and terms lie. */
size_t gpu_taps_widest(const struct gpu_taps *gpu, size_t outputs, size_t terms);

#endif
