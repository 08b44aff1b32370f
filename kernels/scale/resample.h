/* Resampling one plane of an image: the weights, and the definition of the result.
 *
 * Each row is filtered across, then each column down. Between the two passes u8 samples are rounded
 * and clipped, as Pillow's are. Other types are f32 until the end, and no term is fused. So every
 * ISA gives the same bits. */
#ifndef KERNELS_SCALE_RESAMPLE_H
#define KERNELS_SCALE_RESAMPLE_H

#include <stdint.h>

#include "base/dtype.h"
#include "kernels/common/span.h"

enum filter {
    FILTER_NEAREST,
    FILTER_BOX,
    FILTER_BILINEAR,
    FILTER_BICUBIC,
    FILTER_LANCZOS,
};

/* The centre of output i lies at origin + (cropped + i + 1/2) * step, that of input k at k + 1/2.
 */
struct resample_axis {
    size_t inputs;
    size_t outputs;
    double origin;
    double step;
    size_t cropped;  /* outputs before the first, which are not computed */
    bool interlaced; /* even outputs are made of even inputs only, and odd ones of odd */
    bool reversed;   /* inputs and outputs are stored last first; not with FILTER_NEAREST */
};

struct resample_problem {
    enum filter filter;
    enum dtype dtype;  /* u8, u16 or f32 */
    unsigned channels; /* 1 to 4, interleaved */
    bool has_alpha;    /* the last of 2 or 4 channels, by which the others are premultiplied */
    unsigned largest;  /* integer results are clipped to this */
    struct resample_axis x;
    struct resample_axis y;
};

/* Some rows of the result, from the whole plane. Neither has padding, or need be aligned beyond its
 * samples. */
struct resample_job {
    const void *in;
    void *out; /* row `first` */
    size_t first;
    size_t rows;
};

/* The inputs that these outputs may depend on. A job reads no other rows. */
struct span resample_reach(enum filter filter, const struct resample_axis *axis,
                           struct span outputs);

/* Floats are added in chains of this many terms, so that long sums keep their precision. */
enum {
    RESAMPLE_CHAIN = 256
};

/* At simple ratios the weights repeat: those of one output are also those of the one `outputs`
 * further on, for a span that is `inputs` further on. */
struct period {
    size_t outputs;
    size_t inputs;
    struct span within; /* the outputs among which that holds: none if a span exceeds a chain */
};

/* What each output along one axis is made of. */
struct taps {
    struct span *spans;
    size_t stride; /* from one output's weights to the next's; unused positions are 0 */

    /* One of these, or neither for FILTER_NEAREST. An output's `fixed` weights add up to about
     * 1 << shift. They are for pairs of inputs, so they begin at its first input rounded down to an
     * even one, and `stride` is even. */
    float *reals;
    int16_t *fixed;
    unsigned shift;

    /* Of `reals` only. */
    size_t longest; /* of the spans */
    struct period period;
};

struct resampler {
    struct resample_problem problem;
    struct taps x;
    struct taps y;
};

/* Free it even if this fails. */
MUST_CHECK int resampler_init(struct resampler *resampler, const struct resample_problem *problem);
void resampler_free(struct resampler *resampler);

static inline size_t resample_pixel_size(const struct resample_problem *problem)
{
    return problem->channels * dtype_size(problem->dtype);
}

/* The definition, one sample at a time. */
MUST_CHECK int resample_reference(const struct resampler *resampler,
                                  const struct resample_job *job);

#endif
