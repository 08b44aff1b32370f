/* The kernels on lines, with the vectors that every machine of this kind has. */
#include "kernels/color/recolor_lines.h"

const struct recolor_kernels recolor_portable = {
    .fixed = {sizeof(int16_t), split_fixed, merge_fixed, add_fixed, zip_fixed, unzip_fixed},
    .reals = {sizeof(float), split_reals, merge_reals, add_reals, zip_reals, unzip_reals},
};
