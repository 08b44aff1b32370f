#define COMPOSITE_KERNEL composite_avx2
#include "kernels/color/composite_loops.h"
