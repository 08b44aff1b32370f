#define SRGB_KERNEL srgb_avx2
#include "kernels/color/srgb_loops.h"
