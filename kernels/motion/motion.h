/* Differences between luma images of u8, u16 or f32.
 *
 * A pixel's motion is its absolute difference where that is finite and exceeds the threshold and
 * the mask is not 0; elsewhere it is 0. Results are sparse: only the blocks of MOTION_BLOCK bytes
 * that hold any motion are kept. Every ISA gives the same bits. */
#ifndef KERNELS_MOTION_MOTION_H
#define KERNELS_MOTION_MOTION_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/dtype.h"

enum {
    MOTION_BLOCK = 16,
    MOTION_CHUNK = 16384, /* the most bytes of an image in one call */
    MOTION_MEDIAN_OF = 5,
};

enum motion_mode {
    MOTION_DIFF,       /* from others[0] */
    MOTION_THREE,      /* the lesser of those from others[0] and others[1] */
    MOTION_BACKGROUND, /* from the median of all the others */
};

struct motion_job {
    enum motion_mode mode;
    enum dtype dtype;
    const void *now;
    const void *others[MOTION_MEDIAN_OF];
    const uint8_t *mask; /* a byte a pixel, or NULL */
    double threshold;    /* 0 or more */

    /* For devices that keep images: see op/motion/operation.h. 0 is unknown. */
    uint64_t now_serial;
    uint64_t other_serials[MOTION_MEDIAN_OF];
    uint64_t mask_serial;
};

/* The blocks that a call kept, ascending. The last block of a call is filled up with zeros. */
struct motion_blocks {
    size_t count;
    uint16_t index[MOTION_CHUNK / MOTION_BLOCK];
    _Alignas(64) unsigned char values[MOTION_CHUNK];
};

/* Both do `count` pixels from `first` on: one by the definition, the other fast. */
void motion_reference(const struct motion_job *job, size_t first, size_t count,
                      struct motion_blocks *kept);
void motion_scan(enum isa isa, const struct motion_job *job, size_t first, size_t count,
                 struct motion_blocks *kept);

/* The greatest motion in them. */
double motion_peak(const struct motion_blocks *kept, enum dtype dtype);

/* Luma by BT.601's weights, from pixels of 2 to 4 channels. Of two, the second is alpha. */
void motion_luma(enum dtype dtype, void *luma, const void *pixels, size_t count, unsigned channels,
                 bool is_bgr);

/* The rest is for the files of this kernel. */

/* Images at their first pixel, without a mask. */
struct motion_span {
    const unsigned char *now;
    const unsigned char *first;
    const unsigned char *second; /* NULL unless the lesser of two differences is wanted */
    size_t size;                 /* in bytes */
    float threshold;             /* one that the type can hold */
};

/* Does a leading part, and returns its size. */
size_t motion_scan_avx2(enum dtype dtype, const struct motion_span *span,
                        struct motion_blocks *kept);

#endif
