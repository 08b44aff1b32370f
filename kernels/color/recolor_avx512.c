/* The conversions that are done in one pass. Lines are bound by the cache, and keep AVX2's
 * kernels. */
#include "kernels/color/recolor_decode.h"
#include "kernels/color/recolor_encode.h"

void recolor_widen_avx512(struct recolor_kernels *kernels)
{
    kernels->decode = decode;
    kernels->mix = mix_pixels;
    kernels->subsample = subsample;
}
