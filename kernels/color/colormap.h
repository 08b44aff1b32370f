/* Colour maps. */
#ifndef KERNELS_COLOR_COLORMAP_H
#define KERNELS_COLOR_COLORMAP_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/dtype.h"

enum colormap {
    COLORMAP_NONE,
    COLORMAP_VIRIDIS,
    COLORMAP_GRAY,
};

struct limits {
    double low;
    double high;
};

/* Widens `limits` to take in the finite values. Start from {INFINITY, -INFINITY}. */
void limits_widen(enum isa isa, struct limits *limits, enum dtype dtype, const void *values,
                  size_t count);

/* Cuts the limits into 256 equal steps, each with its colour; values beyond them get the first or
 * the last. Equal limits give the first. NaN is transparent black. */
void colormap_paint(enum isa isa, enum colormap colormap, struct limits limits, uint8_t *rgba,
                    enum dtype dtype, const void *values, size_t count);

#endif
