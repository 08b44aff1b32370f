/* A view as the kernels receive it: its camera, and its lit pixels. */
#ifndef KERNELS_VOXEL_GPU_SIGHT_H
#define KERNELS_VOXEL_GPU_SIGHT_H

#include "kernels/common/gpu/dialect.h"

/* A camera is a record of floats or of doubles: a struct lens, and a struct pose. */
#define SIGHT_FOCAL 0U
#define SIGHT_CENTER 2U
#define SIGHT_SKEW 4U
#define SIGHT_RADIAL 5U
#define SIGHT_TANGENTIAL 11U
#define SIGHT_REACH 13U
#define SIGHT_MODEL 14U /* LENS_PLAIN, or another of lens_model.h */
#define SIGHT_PRISM 15U
#define SIGHT_SENSOR 19U
#define SIGHT_ROTATION 24U
#define SIGHT_TRANSLATION 33U
#define SIGHT_REALS 36U

/* A view's record is its camera in floats, and then the words of areas.h and views.h. */
#define SIGHT_WORDS 46U

/* Some of an image's values, and the spans that hold them, as lib/stream/spans.h has them. A
 * kernel has a thread for each value, and these as its first two regions. */
STRUCT(sight_pixels)
{
    uint spans;
    uint first; /* the first value's position in the image's, modulo 2^32 */
};

#define SIGHT_SPAN_WORDS 8U
#define SIGHT_SPAN_ROW 0U
#define SIGHT_SPAN_BEGIN 2U
#define SIGHT_SPAN_FIRST 6U

STRUCT(sight_pixel)
{
    uint x;
    uint y;
};

FUNCTION uint sight_span_word(region spans, uint span, uint word)
{
    return load_word(spans, span * SIGHT_SPAN_WORDS + word);
}

FUNCTION sight_pixel sight_pixel_of(sight_pixels pixels, region spans, uint index)
{
    uint span = 0U;
    sight_pixel pixel;

    for (uint count = pixels.spans; count > 1U; count -= count / 2U) {
        if (sight_span_word(spans, span + count / 2U, SIGHT_SPAN_FIRST) - pixels.first <= index)
            span += count / 2U;
    }

    uint along = pixels.first + index - sight_span_word(spans, span, SIGHT_SPAN_FIRST);
    pixel.x = sight_span_word(spans, span, SIGHT_SPAN_BEGIN) + along;
    pixel.y = sight_span_word(spans, span, SIGHT_SPAN_ROW);
    return pixel;
}

#endif
