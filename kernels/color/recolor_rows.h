/* Fast conversion between pixel formats, with the bits of recolor_reference.
 *
 * A stored row is split into lines, one for each channel. Stencils and mixes are then sums of whole
 * lines, and the results are merged into a stored row. An ISA may also have kernels that do the
 * most common conversions in one pass. */
#ifndef KERNELS_COLOR_RECOLOR_ROWS_H
#define KERNELS_COLOR_RECOLOR_ROWS_H

#include "kernels/color/recolor.h"

MUST_CHECK int recolor_rows(enum isa isa, const struct conversion *conversion,
                            const struct recolor_job *job);

/* The rest is between that function and its kernels. No output overlaps an input. */

/* Lines of one kind of element: i16 in fixed point, or f32. */
struct line_kernels {
    size_t element_size;
    void (*split)(void *const *lines, const void *row, const struct pixel_layout *layout,
                  unsigned channels, size_t count);
    void (*merge)(void *row, void *const *lines, const struct pixel_layout *layout,
                  unsigned channels, size_t count);
    void (*add_up)(void *out, const struct sum *sum, const void *const *terms, size_t count);

    /* Between one line and two of `count` elements, which alternate in it. */
    void (*zip)(void *out, const void *even, const void *odd, size_t count);
    void (*unzip)(void *even, void *odd, const void *in, size_t count);
};

/* A line has this many bytes before and after it, which may be read. */
enum {
    LINE_MARGIN = 64
};

struct recolor_kernels {
    struct line_kernels fixed;
    struct line_kernels reals;

    /* The rest are for 8 bits on both sides. An ISA has all of them or none. */

    /* A row of RGB(A) or BGR(A) from one of luma, and lines of Cb and Cr of half its width that
     * have been resampled down already. A row of luma and one of chroma are `ahead`, to be fetched
     * meanwhile. */
    void (*decode)(const struct conversion *conversion, uint8_t *out, const uint8_t *luma,
                   const int16_t *cb, const int16_t *cr, const char *const *ahead);

    /* A packed row whose channels are each a copy of one in `in`, or opaque. */
    void (*reorder)(const struct conversion *conversion, uint8_t *out, const uint8_t *in);

    /* From RGB(A) or BGR(A): a row of grey or of a full-size plane, and the chroma of the mean of
     * each 2x2 pixels. If `cr` is NULL, the two alternate at `cb`. */
    void (*mix)(const struct conversion *conversion, const struct sum *mix, uint8_t *out,
                const uint8_t *in);
    void (*subsample)(const struct conversion *conversion, uint8_t *cb, uint8_t *cr,
                      const uint8_t *upper, const uint8_t *lower);
};

extern const struct recolor_kernels recolor_portable;
extern const struct recolor_kernels recolor_avx2;

/* Overrides some of AVX2's. */
void recolor_widen_avx512(struct recolor_kernels *kernels);

/* Adds to the portable ones. */
void recolor_add_neon(struct recolor_kernels *kernels);

#endif
