/* Scaling an image while it is decoded, which saves storing it at its full size. */
#ifndef FORMAT_SHRINK_H
#define FORMAT_SHRINK_H

#include "base/cpu.h"
#include "kernels/scale/resample.h"

/* A decoder is free to ignore the request. If it does scale an image, it sets `view`, and this tag
 * without a value, which the maker of the request removes. */
#define SHRINK_TAG "scaled-by-decoder"

struct shrink_request {
    /* Sets the filter and the axes for an upright image of this size, with square pixels. Returns
     * false if the image is wanted at its full size. Any thread may call it. */
    bool (*plan)(const void *context, size_t width, size_t height,
                 struct resample_problem *problem);
    const void *context;
    enum isa isa;
};

#endif
