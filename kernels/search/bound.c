#include "kernels/search/bound.h"

/* Scaled values are kept below LARGEST, and steps above LEAST_STEP. So products neither overflow,
 * nor lose more than the margin if a card flushes them to zero. Every ordinary bound then lies
 * between the extreme limits, and the bias EVERY_QUERY lies above them. */
#define LARGEST 0x1p40
#define LEAST_STEP 0x1p-40F
#define LARGEST_BIAS 0x1p110
#define EXTREME_LIMIT 0x1p120
#define EVERY_QUERY 0x1p126F

static double unit_factor(const struct bound_model *model, struct score_vector vector)
{
    return model->metric == METRIC_COSINE ? 1 / sqrt(vector.squares) : 1;
}

/* Returns false if a value is out of range. */
static bool take_columns(const struct bound_model *model, const double *values, double factor,
                         struct search_bound *bound)
{
    for (unsigned c = 0; c < model->float_columns; c++) {
        size_t j = model->columns[c];
        double value = (values[j] * factor - model->row_center[j]) * model->scale;

        if (!(fabs(value) < LARGEST))
            return false;
        bound->columns[c] = (float)value;
    }
    return true;
}

/* Fills in all of the bound but its bias. Returns false if the vector is out of range. */
static bool round_vector(const struct bound_model *model, struct score_vector vector, bool is_row,
                         uint8_t *bytes, struct search_bound *bound, float *scratch,
                         struct centered_sums *sums)
{
    const struct centering centering = {unit_factor(model, vector),
                                        is_row ? model->row_center : model->query_center,
                                        model->scales, model->weights};
    struct byte_format format = model->format;

    format.row_offset = is_row ? format.row_offset : 0;
    *bound = (struct search_bound){0};
    *sums = model->kernels->center(scratch, vector.values, &centering, model->length);
    if (!(sums->squares < LARGEST * LARGEST) ||
        !take_columns(model, vector.values, centering.factor, bound)) {
        memset(bytes, format.row_offset, model->length);
        return false;
    }

    struct rounding rounding =
        model->kernels->round(bytes, scratch, model->length, &format, LEAST_STEP);
    bound->step = rounding.step;
    bound->norm = sqrtf((float)sums->squares) + rounding.error + LEAST_STEP;
    bound->error = rounding.error + bound->norm * BOUND_MARGIN + LEAST_STEP;
    return true;
}

void bound_row(const struct bound_model *model, struct score_vector row, uint8_t *bytes,
               struct search_bound *bound, float *scratch)
{
    struct centered_sums sums;
    bool in_range = round_vector(model, row, true, bytes, bound, scratch, &sums);
    double bias = sums.weighted - (model->metric == METRIC_DOT ? 0 : sums.squares / 2);
    double terms = bound->norm * (model->weights_norm + bound->norm);

    bias += fabs(bias) * BOUND_MARGIN + 4 * score_rounding(model->length) * terms;
    if (score_is_undefined(model->metric, row))
        bound->bias = BOUND_NO_ROW;
    else
        bound->bias = in_range && fabs(bias) < LARGEST_BIAS ? (float)bias : EVERY_QUERY;
}

/* The query's term of S, raised by its own rounding error and by what the query adds to that of a
 * score. The errors of scaling both vectors to length 1 come to less than 8 times that of a sum. */
static double query_base(const struct bound_model *model, struct score_vector query, float *scratch)
{
    const struct centering centering = {unit_factor(model, query), model->row_center, model->scales,
                                        model->weights};
    double rounding = score_rounding(model->length);
    double unit = model->scale * model->scale;

    if (model->metric == METRIC_DOT) {
        double sum = model->kernels->dot(query.values, model->row_center, model->length);
        double norm = sqrt(query.squares) + LEAST_STEP / model->scale;

        return (sum + 4 * rounding * norm * model->center_norm) * unit;
    }

    double squares =
        model->kernels->center(scratch, query.values, &centering, model->length).squares;
    return -squares / 2 * (1 - 4 * rounding) +
           (model->metric == METRIC_COSINE ? 8 * rounding * unit : 0);
}

/* A base of infinity selects every row, and one of minus infinity none. */
double bound_query(const struct bound_model *model, struct score_vector query, int8_t *bytes,
                   struct search_bound *bound, float *scratch)
{
    struct centered_sums sums;
    bool in_range = round_vector(model, query, false, (uint8_t *)bytes, bound, scratch, &sums);
    double base = query_base(model, query, scratch);

    if (score_is_undefined(model->metric, query))
        return -INFINITY;
    return in_range && fabs(base) < 0x1p400 ? base : INFINITY;
}

float bound_limit(const struct bound_model *model, double base, double cutoff)
{
    double least = cutoff * model->scale;

    if (isinf(base))
        return base < 0 ? BOUND_NO_QUERY : (float)-EXTREME_LIMIT;
    if (model->metric == METRIC_L2)
        least *= fabs(least) / 2 * (1 + 4 * score_rounding(model->length));
    else
        least =
            (model->metric == METRIC_COSINE ? cutoff - 1 : cutoff) * model->scale * model->scale;

    double limit = least - base;
    if (!(fabs(limit) < EXTREME_LIMIT))
        return (float)copysign(EXTREME_LIMIT, limit);
    return (float)(limit - fabs(limit) * BOUND_MARGIN);
}
