#include "op/track/local_fit.h"

#include <float.h>

#include "base/extremes.h"
#include "base/size.h"

enum {
    TERMS = 4,           /* of a cubic */
    DIFFERENCE_ORDER = 4 /* a cubic has none of this order, so what remains is noise */
};

/* How many samples a window may have on one side. */
static const size_t arms[] = {0, 1, 2, 4, 7, 12, 22};

/* A roughness above this multiple of the median is a bounce or an outlier, and not noise. */
#define OUTLIER_ROUGHNESS 8.0

/* Relative to the squared distances in a window: the rounding errors of its sums are below it. */
#define LEAST_VARIANCE 1e-13

/* A fit's score is its squared error in units of the noise's variance, plus TERM_COST for each term
 * and less SAMPLE_GAIN for each sample, on each axis. Its weight falls by e for each TEMPERATURE.
 * These were tuned on simulated flight, bouncing and circling, for the least squared error of
 * positions and velocities. */
#define TERM_COST 3.0
#define SAMPLE_GAIN 1.7
#define TEMPERATURE 8.0

/* A fit whose score is this much above the best has no weight to speak of. */
#define NEGLIGIBLE_SCORE (16 * TEMPERATURE)

/* A power of t is no use if less than this share of its norm is independent of the lower ones. */
#define LEAST_INDEPENDENCE 1e-9

/* Sums over samples, whose times t and positions p are relative to those of the one being fitted.
 */
struct moments {
    double powers[2 * TERMS - 1];  /* t^k */
    struct vector products[TERMS]; /* t^k p */
    double squares;                /* |p|^2 */
};

struct polynomial {
    double coefficients[TERMS];
    double inverse_norm; /* of the sum of its squares over a window */
};

struct fit {
    double score;            /* the lower the better */
    struct vector values[2]; /* position and velocity */
    double variances[2];     /* theirs, for unit noise */
};

/* The squared divided difference of the samples from `first` on, scaled so that its mean for noise
 * is the noise's variance, summed over the axes. */
static double roughness_at(const struct fit_sample *first)
{
    double span = first[DIFFERENCE_ORDER].time - first->time;
    struct vector sum = {{0}};
    double norm = 0;

    for (unsigned i = 0; i <= DIFFERENCE_ORDER; i++) {
        double product = 1;

        for (unsigned j = 0; j <= DIFFERENCE_ORDER; j++)
            product *= j == i ? 1 : (first[i].time - first[j].time) / span;
        sum = vector_step(sum, vector_minus(first[i].position, first->position), 1 / product);
        norm += 1 / (product * product);
    }

    double roughness = vector_dot(sum, sum) / norm;
    return isfinite(roughness) ? roughness : 0;
}

void local_fit_prepare(const struct fit_series *series)
{
    for (size_t i = 0; i + DIFFERENCE_ORDER < series->count; i++)
        series->samples[i].roughness = roughness_at(&series->samples[i]);
}

/* The variance summed over the axes: a mean of the roughness without its outliers. */
static double estimate_noise(const struct fit_sample *samples, size_t count)
{
    double sorted[2 * LOCAL_FIT_REACH + 1];
    size_t total = count - size_min(count, DIFFERENCE_ORDER);
    size_t used = 0;
    double sum = 0;

    for (size_t i = 0; i < total; i++) {
        size_t place = i;

        for (; place > 0 && sorted[place - 1] > samples[i].roughness; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = samples[i].roughness;
    }
    while (used < total && sorted[used] <= OUTLIER_ROUGHNESS * sorted[(total - 1) / 2])
        sum += sorted[used++];
    return used > 0 ? sum / (double)used : 0;
}

static void add_sample(struct moments *moments, double time, struct vector position)
{
    double power = 1;

    for (unsigned k = 0; k < COUNT_OF(moments->powers); k++) {
        moments->powers[k] += power;
        if (k < TERMS)
            moments->products[k] = vector_step(moments->products[k], position, power);
        power *= time;
    }
    moments->squares += vector_dot(position, position);
}

static struct moments moments_sum(const struct moments *a, const struct moments *b)
{
    struct moments sum = {.squares = a->squares + b->squares};

    for (unsigned k = 0; k < COUNT_OF(sum.powers); k++)
        sum.powers[k] = a->powers[k] + b->powers[k];
    for (unsigned k = 0; k < TERMS; k++)
        sum.products[k] = vector_step(a->products[k], b->products[k], 1);
    return sum;
}

/* Gives the moments of each arm on one side of `center`, where there are `available` samples at
 * steps of `direction`, and returns how many arms there are. The last is cut to fit. */
static size_t sum_arms(const struct fit_sample *center, ptrdiff_t direction, size_t available,
                       double time_unit, struct moments sums[COUNT_OF(arms)])
{
    size_t count = 1;

    sums[0] = (struct moments){{0}};
    for (size_t taken = 0; count < COUNT_OF(arms) && taken < available; count++) {
        sums[count] = sums[count - 1];
        while (taken < size_min(arms[count], available)) {
            const struct fit_sample *sample = center + direction * (ptrdiff_t)++taken;

            add_sample(&sums[count], (sample->time - center->time) / time_unit,
                       vector_minus(sample->position, center->position));
        }
    }
    return count;
}

/* Makes t^k orthogonal to the lower polynomials over a window, and returns its squared norm. */
static double orthogonalize(const struct moments *moments, struct polynomial *basis, unsigned k)
{
    double norm = moments->powers[2 * (size_t)k];

    basis[k] = (struct polynomial){{0}};
    basis[k].coefficients[k] = 1;
    for (unsigned j = 0; j < k; j++) {
        double overlap = 0;

        for (unsigned i = 0; i <= j; i++)
            overlap += basis[j].coefficients[i] * moments->powers[k + i];

        double share = overlap * basis[j].inverse_norm;
        for (unsigned i = 0; i <= j; i++)
            basis[k].coefficients[i] -= share * basis[j].coefficients[i];
        norm -= share * overlap;
    }
    return norm;
}

/* Fits the degrees from 1 up, and returns how many the window allows. With orthogonal polynomials,
 * each degree adds one term to the fit before. `precision` is the inverse of the noise's variance.
 */
static size_t fit_window(const struct moments *moments, double precision, unsigned dimensions,
                         struct fit fits[TERMS - 1])
{
    struct polynomial basis[TERMS];
    double samples = moments->powers[0];
    struct fit fit = {moments->squares * precision - SAMPLE_GAIN * dimensions * samples};
    size_t count = 0;

#pragma GCC unroll 4
    for (unsigned k = 0; k < TERMS; k++) {
        const double *coefficients = basis[k].coefficients;
        double norm = orthogonalize(moments, basis, k);
        struct vector projection = {{0}};

        if (k >= samples || !(norm > LEAST_INDEPENDENCE * moments->powers[2 * (size_t)k]))
            break;

        double inverse = basis[k].inverse_norm = 1 / norm;
        for (unsigned i = 0; i <= k; i++)
            projection = vector_step(projection, moments->products[i], coefficients[i]);
        fit.score +=
            TERM_COST * dimensions - vector_dot(projection, projection) * inverse * precision;
        for (unsigned i = 0; i < 2; i++) {
            fit.values[i] = vector_step(fit.values[i], projection, coefficients[i] * inverse);
            fit.variances[i] += coefficients[i] * coefficients[i] * inverse;
        }
        if (k > 0)
            fits[count++] = fit;
    }
    return count;
}

/* The weighted means of the fits' positions and velocities. */
static void average_fits(const struct fit *fits, size_t count, struct vector means[2])
{
    double best = INFINITY;
    double totals[2] = {0};

    means[0] = means[1] = (struct vector){{0}};
    for (size_t i = 0; i < count; i++)
        best = lesser(best, fits[i].score);
    for (const struct fit *fit = fits; fit < fits + count; fit++) {
        if (fit->score > best + NEGLIGIBLE_SCORE)
            continue;

        double likelihood = exp((best - fit->score) / TEMPERATURE);

        for (unsigned i = 0; i < 2; i++) {
            double weight = likelihood / (fit->variances[i] * fit->variances[i]);

            means[i] = vector_step(means[i], fit->values[i], weight);
            totals[i] += weight;
        }
    }
    for (unsigned i = 0; i < 2; i++)
        means[i] = vector_scaled(means[i], 1 / totals[i]);
}

void local_fit(const struct fit_series *series, size_t index, struct vector *position,
               struct vector *velocity)
{
    const struct fit_sample *center = &series->samples[index];
    const struct fit_sample *first = center;
    const struct fit_sample *last = center;
    struct moments before[COUNT_OF(arms)];
    struct moments after[COUNT_OF(arms)];
    struct fit fits[COUNT_OF(arms) * COUNT_OF(arms) * (TERMS - 1)];
    struct vector means[2];
    size_t count = 0;

    while (first > series->samples && center->frame - first[-1].frame <= LOCAL_FIT_REACH)
        first--;
    while (last + 1 < series->samples + series->count &&
           last[1].frame - center->frame <= LOCAL_FIT_REACH)
        last++;

    double unit = last->time - first->time;
    size_t arms_before = sum_arms(center, -1, (size_t)(center - first), unit, before);
    size_t arms_after = sum_arms(center, 1, (size_t)(last - center), unit, after);
    double extent = before[arms_before - 1].squares + after[arms_after - 1].squares;
    double variance = estimate_noise(first, (size_t)(last - first) + 1) / series->dimensions +
                      LEAST_VARIANCE * extent + DBL_MIN;
    for (size_t i = 0; i < arms_before; i++) {
        add_sample(&before[i], 0, (struct vector){{0}});
        for (size_t j = 0; j < arms_after; j++) {
            struct moments window = moments_sum(&before[i], &after[j]);

            count += fit_window(&window, 1 / variance, series->dimensions, fits + count);
        }
    }
    average_fits(fits, count, means);
    *position = count > 0 ? vector_step(center->position, means[0], 1) : center->position;
    *velocity = vector_scaled(means[1], 1 / unit);
}
