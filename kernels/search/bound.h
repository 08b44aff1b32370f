/* The first pass of a search: an upper bound on each score, from a product of bytes. A pair whose
 * bound is below the query's cutoff is no match, and need not be scored.
 *
 * For the cosine, vectors are scaled to length 1, where it is 1 - distance^2 / 2. So all metrics
 * rank by S = q.x, or by S = -|q - x|^2 / 2. With q = a + q' and x = b + x', for centres a and b,
 *
 *     q.x            =  q.b             +  a.x'                       +  q'.x'
 *     -|q - x|^2 / 2 = -|q - b|^2 / 2   +  (a - b).x' - |x'|^2 / 2    +  q'.x'
 *
 * The first term belongs to the query and the second to the row, and both are computed in f64. Only
 * q' and x' are rounded to bytes, so a common offset costs no precision. If they become Q and X,
 *
 *     q'.x' = Q.X + q'.(x' - X) + (q' - Q).X <= Q.X + |q'| |x' - X| + |q' - Q| |X|
 *
 * A few columns that vary far more than the others would swamp them. They are left out of all this,
 * and their terms of S are bounded one by one in f32.
 *
 * Margins cover the rounding of the bound, and that of the score itself. A vector that is out of
 * range is paired with all others, so no bound is infinite or NaN. The centres and those columns
 * come from samples, which affect only the speed. */
#ifndef KERNELS_SEARCH_BOUND_H
#define KERNELS_SEARCH_BOUND_H

#include "kernels/search/kernels.h"

enum {
    BOUND_LONGEST = 32768, /* the products of longer vectors could overflow */
    BOUND_SAMPLE = 64,     /* vectors */
};

/* Each array has `length` elements. */
struct bound_model {
    const struct search_kernels *kernels;
    struct byte_format format;
    enum metric metric;
    size_t length;

    double scale; /* a power of 2 that brings the centred values into the range of f32 */
    double *query_center;
    double *row_center;
    double *scales;  /* `scale`, or 0 for a column that is kept in f32 */
    double *weights; /* a or a - b, scaled */
    double weights_norm;
    double center_norm; /* of b */

    unsigned float_columns;
    size_t columns[BOUND_FLOAT_COLUMNS];
};

/* At most BOUND_SAMPLE vectors, or none. */
struct bound_sample {
    const struct score_vector *vectors;
    size_t count;
};

/* Set the first four members, and leave the rest zero. Free the model even after a failure. */
MUST_CHECK int bound_model_fit(struct bound_model *model, size_t width, struct bound_sample queries,
                               struct bound_sample rows);
void bound_model_free(struct bound_model *model);

/* These write `length` bytes, and need as many floats of scratch. The second leaves the bias to
 * bound_limit, and returns the `base` for that. */
void bound_row(const struct bound_model *model, struct score_vector row, uint8_t *bytes,
               struct search_bound *bound, float *scratch);
double bound_query(const struct bound_model *model, struct score_vector query, int8_t *bytes,
                   struct search_bound *bound, float *scratch);

/* The least bound of a pair whose score is at least `cutoff`. */
float bound_limit(const struct bound_model *model, double base, double cutoff);

/* Biases that select nothing, for the places that fill up a tile. */
#define BOUND_NO_ROW (-0x1p126F)
#define BOUND_NO_QUERY 0x1p127F

#endif
