/* The score of a query and a row, which every backend gives to the bit.
 *
 * All is in f64, and nothing is fused. Term j of a sum goes to partial sum j % SCORE_LANES, and the
 * upper half of those is added to the lower until one is left. A larger score is always better, so
 * that of l2 is minus the distance. */
#ifndef KERNELS_SEARCH_SCORE_H
#define KERNELS_SEARCH_SCORE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum metric {
    METRIC_COSINE,
    METRIC_DOT,
    METRIC_L2,
};

enum {
    SCORE_LANES = 16
};

/* A query or a row, ready to be scored. */
struct score_vector {
    double *values; /* followed by zeros up to a multiple of SCORE_LANES */
    double squares; /* their sum */
};

/* The reference for the two sums. */
double score_dot(const double *a, const double *b, size_t length);
double score_squared_distance(const double *a, const double *b, size_t length);

/* For the cosine: scales a vector by a power of 2 if the product of two sums of squares could
 * overflow or underflow. */
void score_rescale(struct score_vector *vector, size_t length);

/* Whether all its scores are NaN: it has a NaN or, for the cosine, an infinity or only zeros. */
static inline bool score_is_undefined(enum metric metric, struct score_vector vector)
{
    return metric == METRIC_COSINE ? !isnormal(vector.squares) : isnan(vector.squares);
}

/* `sum` is the squared distance for l2, and else the dot product. With a single root, the cosine of
 * two equal vectors is exactly 1. */
static inline double score_of(enum metric metric, double sum, struct score_vector query,
                              struct score_vector row)
{
    if (metric != METRIC_COSINE)
        return metric == METRIC_L2 ? -sqrt(sum) : sum;

    double cosine = sum / sqrt(query.squares * row.squares);
    return cosine > 1 ? 1 : cosine < -1 ? -1 : cosine;
}

/* The rounding error of a sum is below this share of the sum of its terms' magnitudes. */
static inline double score_rounding(size_t length)
{
    return ((double)length / SCORE_LANES + 10) * 0x1p-53;
}

#endif
