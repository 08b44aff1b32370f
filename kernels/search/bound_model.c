/* Fits the first pass to samples of the queries and the rows. It goes by medians and quantiles, so
 * that a few outliers change nothing. */
#include <float.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/quantile.h"
#include "kernels/search/bound.h"

enum {
    MODEL_ARRAYS = 5, /* those of the model, and the spreads */

    /* The largest spread is scaled to 2 to this power, which leaves room above and below. */
    SPREAD_EXPONENT = 20,
};

/* A column is kept in f32 if its spread is this many times the others' root mean square. A normal
 * variable then sets the step of most vectors, whose other values reach about 3 deviations. */
#define SWAMPING_RATIO 4

static float clamped(double value)
{
    return (float)(fabs(value) < FLT_MAX ? value : copysign(FLT_MAX, value));
}

/* Returns a column's median, and raises *spread to the distance from it that most values keep. The
 * selection is in f32, on differences, which keeps the digits of values with a large offset. */
static double fit_column(enum metric metric, struct bound_sample sample, size_t column,
                         double *spread)
{
    double values[BOUND_SAMPLE];
    float differences[BOUND_SAMPLE];
    size_t count = 0;
    double center = 0;

    for (size_t i = 0; i < sample.count; i++) {
        struct score_vector vector = sample.vectors[i];

        values[count] =
            vector.values[column] / (metric == METRIC_COSINE ? sqrt(vector.squares) : 1);
        count += isfinite(values[count]) != 0;
    }
    if (count == 0)
        return 0;
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++)
            differences[i] = clamped(values[i] - center);
        center += quantile(differences, count, 0.5);
    }
    for (size_t i = 0; i < count; i++)
        differences[i] = clamped(fabs(values[i] - center));
    *spread = fmax(*spread, quantile(differences, count, 0.9));
    return center;
}

/* If the samples do not vary, only their values tell the magnitude. */
static double choose_scale(const struct bound_model *model, const double *spreads, size_t width)
{
    double spread = 0;
    double offset = 0;

    for (size_t j = 0; j < width; j++) {
        spread = fmax(spread, spreads[j]);
        offset = fmax(offset, fmax(fabs(model->row_center[j]), fabs(model->query_center[j])));
    }
    return ldexp(1, SPREAD_EXPONENT - ilogb(spread > 0 ? spread : offset > 0 ? offset : 1));
}

/* Takes the columns of the largest spreads, and keeps those that swamp what is left. Overwrites
 * the spreads. */
static void choose_columns(struct bound_model *model, double *spreads, size_t width)
{
    double taken[BOUND_FLOAT_COLUMNS];
    unsigned count = 0;
    double squares = 0;

    for (; count < BOUND_FLOAT_COLUMNS && count < width; count++) {
        size_t widest = 0;

        for (size_t j = 1; j < width; j++)
            widest = spreads[j] > spreads[widest] ? j : widest;
        model->columns[count] = widest;
        taken[count] = spreads[widest];
        spreads[widest] = -1;
    }
    for (size_t j = 0; j < width; j++)
        squares += spreads[j] > 0 ? spreads[j] * spreads[j] : 0;
    while (count > 0 && count < width &&
           taken[count - 1] <= SWAMPING_RATIO * sqrt(squares / (double)(width - count))) {
        count--;
        squares += taken[count] * taken[count];
    }
    model->float_columns = count;
}

int bound_model_fit(struct bound_model *model, size_t width, struct bound_sample queries,
                    struct bound_sample rows)
{
    size_t length = model->length;

    model->query_center = allocate(MODEL_ARRAYS * length, sizeof(double));
    if (!model->query_center)
        return -1;
    model->row_center = model->query_center + length;
    model->scales = model->row_center + length;
    model->weights = model->scales + length;

    double *spreads = model->weights + length;
    for (size_t j = 0; j < width; j++) {
        model->query_center[j] = fit_column(model->metric, queries, j, &spreads[j]);
        model->row_center[j] = fit_column(model->metric, rows, j, &spreads[j]);
    }
    model->scale = choose_scale(model, spreads, width);
    choose_columns(model, spreads, width);
    for (size_t j = 0; j < width; j++)
        model->scales[j] = model->scale;
    for (unsigned c = 0; c < model->float_columns; c++) {
        model->scales[model->columns[c]] = 0;

        /* A product, unlike a distance, changes with the origin. */
        if (model->metric == METRIC_DOT)
            model->row_center[model->columns[c]] = 0;
    }
    for (size_t j = 0; j < width; j++) {
        double origin = model->metric == METRIC_DOT ? 0 : model->row_center[j];

        model->weights[j] = (model->query_center[j] - origin) * model->scales[j];
    }
    model->weights_norm = sqrt(score_dot(model->weights, model->weights, width));
    model->center_norm = sqrt(score_dot(model->row_center, model->row_center, width));
    return 0;
}

void bound_model_free(struct bound_model *model)
{
    free(model->query_center);
}
