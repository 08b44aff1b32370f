/* The conversions that are done in one pass. On lines, the portable kernels compile to NEON. */
#include "kernels/color/recolor_decode.h"
#include "kernels/color/recolor_encode.h"
#include "kernels/color/recolor_reorder.h"

void recolor_add_neon(struct recolor_kernels *kernels)
{
    kernels->decode = decode;
    kernels->reorder = reorder;
    kernels->mix = mix_pixels;
    kernels->subsample = subsample;
}
