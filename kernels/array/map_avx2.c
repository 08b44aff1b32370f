#define MAP_LOOPS const struct map_loops map_loops_avx2[2]
#include "kernels/array/map_loops.h"
