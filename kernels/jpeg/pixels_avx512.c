#include "kernels/jpeg/pixels_loops.h"

const struct jpeg_kernels jpeg_kernels_avx512 = {inverse_dct, to_rgb};
