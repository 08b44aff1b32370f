#include "kernels/scale/resample_bytes.h"
#include "kernels/scale/resample_reals.h"
#include "kernels/scale/resample_steps.h"

const struct resample_kernels resample_avx2 = {
    .bytes = {across_bytes, down_bytes},
    .reals = {across_reals, down_reals},
    .words = {across_words, down_words},
    .load = load_step,
    .store = store_step,
    .halve = halve_step,
    .ring_down = ring_down_bytes,
};
