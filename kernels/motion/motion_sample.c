#include "kernels/motion/motion_sample.h"

#include <math.h>

#include "kernels/common/vector.h"

enum {
    LANES = 4
};

/* A compiler may not reorder sums of floats, so each lane of a vector has its own. */
struct lanes {
    float peak[LANES];
    float sum[LANES];
    float steps[LANES];
    float clear[LANES];
};

KERNEL_INLINE void add_lanes(struct lanes *lanes, const float *values, size_t count, float level)
{
    const float *before = values - 1;

    KERNEL_ROLLED
    for (size_t i = 0; i < count; i++) {
        lanes->peak[i] = values[i] > lanes->peak[i] ? values[i] : lanes->peak[i];
        lanes->sum[i] += values[i];
        lanes->steps[i] += fabsf(values[i] - before[i]);
        lanes->clear[i] += (float)(values[i] > level);
    }
}

void motion_sample_add(struct motion_sample *sample, const float *values, size_t count, float level)
{
    struct lanes lanes = {0};
    size_t done = 0;

    for (; done + LANES <= count; done += LANES)
        add_lanes(&lanes, values + done, LANES, level);
    add_lanes(&lanes, values + done, count - done, level);
    for (size_t i = 0; i < LANES; i++) {
        sample->peak = lanes.peak[i] > sample->peak ? lanes.peak[i] : sample->peak;
        sample->sum += lanes.sum[i];
        sample->steps += lanes.steps[i];
        sample->clear += lanes.clear[i];
    }
}
