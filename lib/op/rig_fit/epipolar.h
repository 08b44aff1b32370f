/* How well the motion in two cameras obeys their epipolar geometry, over some frames.
 *
 * A point that one camera sees lies in a plane with both, and the other must see motion in that
 * plane too. This needs no objects to be found, so it also works for a rig that is far off. */
#ifndef OP_EPIPOLAR_H
#define OP_EPIPOLAR_H

#include "op/rig_fit/sample_window.h"

/* A sum of these, in this order, is applied to the pixels. */
enum {
    FLIP_X = 1,
    FLIP_Y = 2,
    FLIP_TRANSPOSE = 4
};

/* One camera's samples of one kind, as directions in the world. */
struct sample_rays {
    enum sample_kind kind;
    struct vector origin;
    struct vector axes[3];
    double pixel_angle;
    double near; /* radians: a smaller miss agrees fully */
    double far;  /* and a larger one not at all */
    size_t counts[WINDOW_FRAMES];
    struct vector directions[WINDOW_FRAMES][MOST_SAMPLES];
};

/* As if the samples came from that member of the rig. False if its images have another shape. */
bool sample_rays_aim(struct sample_rays *rays, const struct sample_window *window, size_t camera,
                     enum sample_kind kind, size_t member, unsigned flips);

/* What may be wrong with a camera. All zero is nothing. */
struct correction {
    int64_t lag;    /* its frame n shows what the others' frame n + lag does */
    double turn[3]; /* small angles about its axes, in radians */
};

/* Each sample adds from 0 to 1, by the logarithm of its miss. */
struct agreement {
    double sum;
    double count; /* of the samples in frames where both cameras have some */

    /* The samples of one frame are not independent, so the scatter between frames counts too. */
    double frames;
    double squares; /* the sum of each frame's squared mean, times its samples */
};

void agreement_merge(struct agreement *total, struct agreement part);

/* Adds that of two cameras, the first of them corrected. */
void agreement_add(struct agreement *agreement, const struct sample_window *window,
                   const struct sample_rays *first, struct correction correction,
                   const struct sample_rays *second);

/* By how many pixels, as an RMS, a turn moves the first camera's samples across the epipolar lines.
 */
double epipolar_shift(const struct sample_window *window, const struct sample_rays *first,
                      const double turn[3], const struct sample_rays *second);

static inline double agreement_mean(struct agreement agreement)
{
    return agreement.count > 0 ? agreement.sum / agreement.count : 0;
}

/* Whether `a` is clearly higher than `b`, and high enough to explain the motion. `a` should be the
 * best of a few dozen hypotheses, or if `is_fitted` of a search with free parameters. */
bool agreement_exceeds(struct agreement a, struct agreement b, enum sample_kind kind,
                       bool is_fitted);

#endif
