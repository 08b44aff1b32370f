/* Differences between luma images of u8, u16 or f32.
 *
 * A pixel's motion is its absolute difference where that is finite and exceeds its threshold and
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
    MOTION_GAIN_BITS = 12,
    MOTION_MAX_GAIN = 3,
};

/* Floats of other magnitudes are not corrected for exposure: GPUs may round them differently. */
#define MOTION_LEAST_CORRECTED 0x1p-90F
#define MOTION_MOST_CORRECTED 0x1p100F

enum motion_mode {
    MOTION_DIFF,       /* from others[0] */
    MOTION_THREE,      /* the lesser of those from others[0] and others[1] */
    MOTION_BACKGROUND, /* from the median of all the others */

    /* The least of those from the median of the corrected others, and from others[0] both
     * corrected and as it is; the last must be finite. So a correction never creates motion, and a
     * still pixel is known after reading two images. */
    MOTION_CENTERED,
};

/* Corrects an image to the exposure of another: pixel * gain + offset. All zero is no correction.
 * For integers the gain is a multiple of 2^-MOTION_GAIN_BITS, the offset is whole and within the
 * type's range, and the result is rounded and clipped. */
struct motion_exposure {
    float gain; /* from 1 / MOTION_MAX_GAIN to MOTION_MAX_GAIN */
    float offset;
};

/* A threshold for each pixel: an image of the job's type and width, in which each row stands for
 * `repeat` rows. */
struct motion_thresholds {
    const void *rows; /* or NULL, for the job's one threshold */
    size_t width;
    size_t repeat;
    size_t first; /* the pixel at which the job's images begin */
};

struct motion_job {
    enum motion_mode mode;
    enum dtype dtype;
    const void *now;
    const void *others[MOTION_MEDIAN_OF];
    const uint8_t *mask; /* a byte a pixel, or NULL */
    double threshold;    /* 0 or more, and not above any of `thresholds` */
    struct motion_thresholds thresholds;
    struct motion_exposure exposures[MOTION_MEDIAN_OF]; /* of the others, for MOTION_CENTERED */

    /* For devices that keep images: see op/motion/operation.h. 0 is unknown. */
    uint64_t now_serial;
    uint64_t other_serials[MOTION_MEDIAN_OF];
    uint64_t mask_serial;
};

/* How many other frames a mode compares a frame with. */
static inline unsigned motion_other_frames(enum motion_mode mode)
{
    return mode == MOTION_DIFF ? 1 : mode == MOTION_THREE ? 2 : MOTION_MEDIAN_OF;
}

static inline float motion_pixel(enum dtype dtype, const void *image, size_t index)
{
    if (dtype == DTYPE_F32)
        return ((const float *)image)[index];
    return dtype == DTYPE_U8 ? (float)((const uint8_t *)image)[index]
                             : (float)((const uint16_t *)image)[index];
}

/* The value must be one that the type holds; a fraction is cut off. */
static inline void motion_set_pixel(enum dtype dtype, void *image, size_t index, float value)
{
    if (dtype == DTYPE_F32)
        ((float *)image)[index] = value;
    else if (dtype == DTYPE_U8)
        ((uint8_t *)image)[index] = (uint8_t)value;
    else
        ((uint16_t *)image)[index] = (uint16_t)value;
}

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

/* Writes the motion of any number of pixels, still ones included. It ignores the mask. */
void motion_dense(const struct motion_job *job, size_t first, size_t count, void *out);

/* Lowers a threshold to a value of the type that selects the same differences. */
float motion_threshold(enum dtype dtype, double threshold);

void motion_fill(enum dtype dtype, void *pixels, float value, size_t count);

/* Luma by BT.601's weights, from pixels of 2 to 4 channels. Of two, the second is alpha. */
void motion_luma(enum dtype dtype, void *luma, const void *pixels, size_t count, unsigned channels,
                 bool is_bgr);

/* The rest is for the files of this kernel. */

static inline bool motion_is_corrected(const struct motion_job *job, size_t other)
{
    return job->mode == MOTION_CENTERED && job->exposures[other].gain != 0;
}

/* Keeps the blocks with motion among `size` dense bytes, which follow the blocks kept so far and
 * begin with block `index`. */
void motion_keep_moving(struct motion_blocks *kept, size_t index, size_t size);

/* Images at their first pixel, without a mask. */
struct motion_span {
    const unsigned char *now;
    const unsigned char *first;
    const unsigned char *second; /* NULL unless the lesser of two differences is wanted */
    const unsigned char *thresholds;
    size_t size; /* in bytes */
};

/* These do a leading part, and return its size. */
size_t motion_scan_avx2(enum dtype dtype, const struct motion_span *span,
                        struct motion_blocks *kept);
size_t motion_scan_neon(enum dtype dtype, const struct motion_span *span,
                        struct motion_blocks *kept);

#endif
