#define FOLD_LOOPS const struct fold_loops fold_loops_avx2[]
#include "kernels/array/fold_loops.h"
