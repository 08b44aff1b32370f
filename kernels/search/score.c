#include "kernels/search/score.h"

static double add_lanes(double sums[SCORE_LANES])
{
    for (size_t half = SCORE_LANES / 2; half > 0; half /= 2) {
        for (size_t i = 0; i < half; i++)
            sums[i] += sums[i + half];
    }
    return sums[0];
}

double score_dot(const double *a, const double *b, size_t length)
{
    double sums[SCORE_LANES] = {0};

    for (size_t j = 0; j < length; j++)
        sums[j % SCORE_LANES] += a[j] * b[j];
    return add_lanes(sums);
}

double score_squared_distance(const double *a, const double *b, size_t length)
{
    double sums[SCORE_LANES] = {0};

    for (size_t j = 0; j < length; j++)
        sums[j % SCORE_LANES] += (a[j] - b[j]) * (a[j] - b[j]);
    return add_lanes(sums);
}

void score_rescale(struct score_vector *vector, size_t length)
{
    double *values = vector->values;
    double largest = 0;

    if (!(vector->squares < 0x1p-500 || vector->squares > 0x1p500))
        return;
    for (size_t j = 0; j < length; j++)
        largest = fabs(values[j]) > largest ? fabs(values[j]) : largest;
    if (largest == 0 || isinf(largest))
        return;

    int exponent = ilogb(largest);
    for (size_t j = 0; j < length; j++)
        values[j] = ldexp(values[j], -exponent);
    vector->squares = score_dot(values, values, length);
}
