#define SRGB_KERNEL srgb_avx512
#include "kernels/color/srgb_loops.h"
