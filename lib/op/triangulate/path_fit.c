/* A Whittaker smoother. It minimises the squared distances to the points, each by its covariance,
 * plus a stiffness times the squared jerk, so a parabola costs nothing. The stiffness is the one of
 * greatest marginal likelihood. It is then lowered wherever the jerk is far above the usual, as at
 * a bounce, and found again. */
#include "op/triangulate/path_fit.h"

#include <string.h>

#include "base/quantile.h"

/* Stiffnesses are tried from a tenth of that which fits the jerk of the points themselves, over
 * this many powers of ten. More would lose the points in rounding. */
#define LEAST_STIFFNESS 0.1
#define DECADES 9.0
#define DECADES_PRECISION 0.5

/* A jerk of this many times the median has half the weight. */
#define USUAL_JERKS 4.0

enum {
    TERMS = 4,                  /* points in a third difference */
    BAND = 3 * (TERMS - 1) + 1, /* the lower half of the matrix, with the diagonal */
    LEAST_POINTS = 8,           /* from which the noise can be told from the path */
    ROUNDS = 2,
    REWEIGHTINGS = 3 /* in a round */
};

/* The third divided difference of the points from this one on. */
struct jerk {
    double factors[TERMS];
    struct vector of_points;
    double weight;
};

struct fit {
    const struct path_point *points;
    size_t count;
    size_t jerk_count;
    struct jerk *jerks;
    double (*rows)[BAND];   /* the diagonal is last */
    struct vector *changes; /* from each point to the path */
    float *sizes;           /* of the jerks */
};

static int place_arrays(struct fit *fit, struct buffer *scratch)
{
    size_t count = fit->count;

    if (buffer_prepare(scratch, count,
                       sizeof *fit->jerks + 3 * sizeof *fit->rows + sizeof *fit->changes +
                           sizeof *fit->sizes) < 0)
        return -1;
    fit->jerks = (void *)scratch->data;
    fit->rows = (void *)(fit->jerks + count);
    fit->changes = (void *)(fit->rows + 3 * count);
    fit->sizes = (void *)(fit->changes + count);
    return 0;
}

/* Returns their mean square along one axis. */
static double measure_jerks(const struct fit *fit)
{
    double sum = 0;

    for (size_t at = 0; at < fit->jerk_count; at++) {
        const struct path_point *points = &fit->points[at];
        struct jerk *jerk = &fit->jerks[at];

        *jerk = (struct jerk){.weight = 1};
        for (size_t i = 0; i < TERMS; i++) {
            double product = 1;

            for (size_t other = 0; other < TERMS; other++)
                product *= other == i ? 1 : points[i].time - points[other].time;
            jerk->factors[i] = 6 / product;
            jerk->of_points =
                vector_step(jerk->of_points,
                            vector_minus(points[i].estimate->position, points->estimate->position),
                            jerk->factors[i]);
        }
        sum += vector_dot(jerk->of_points, jerk->of_points);
    }
    return sum / (3 * (double)fit->jerk_count);
}

/* The normal equations, with their right-hand side in `changes`. Returns the cost of no change. */
static double fill_equations(const struct fit *fit, double stiffness)
{
    double cost = 0;

    memset(fit->rows, 0, 3 * fit->count * sizeof *fit->rows);
    memset(fit->changes, 0, fit->count * sizeof *fit->changes);
    for (size_t at = 0; at < fit->count; at++) {
        for (size_t row = 0; row < 3; row++) {
            for (size_t column = 0; column <= row; column++)
                fit->rows[3 * at + row][BAND - 1 - row + column] =
                    fit->points[at].estimate->information[row][column];
        }
    }
    for (size_t at = 0; at < fit->jerk_count; at++) {
        const struct jerk *jerk = &fit->jerks[at];
        double weight = stiffness * jerk->weight;

        cost += weight * vector_dot(jerk->of_points, jerk->of_points);
        for (size_t i = 0; i < TERMS; i++) {
            fit->changes[at + i] =
                vector_step(fit->changes[at + i], jerk->of_points, -weight * jerk->factors[i]);
            for (size_t other = 0; other <= i; other++) {
                for (size_t axis = 0; axis < 3; axis++)
                    fit->rows[3 * (at + i) + axis][BAND - 1 - 3 * (i - other)] +=
                        weight * jerk->factors[i] * jerk->factors[other];
            }
        }
    }
    return cost;
}

static double *change_at(const struct fit *fit, size_t row)
{
    return &fit->changes[row / 3].at[row % 3];
}

/* Factors the matrix as L D L', leaving 1/D on the diagonal, and substitutes forwards. Returns
 * minus twice the logarithm of the likelihood, but for a constant; infinite if rounding prevails.
 */
static double factor(const struct fit *fit, double stiffness)
{
    double cost = fill_equations(fit, stiffness);
    double determinant = 1;
    double exponents = 0;

    for (size_t index = 0; index < 3 * fit->count; index++) {
        double *row = fit->rows[index];
        double scaled[BAND - 1]; /* by D */
        double value = *change_at(fit, index);
        double diagonal = row[BAND - 1];
        size_t first = BAND - 1 - size_min(index, BAND - 1);
        int exponent;

        for (size_t i = first; i < BAND - 1; i++) {
            const double *above = fit->rows[index + i - (BAND - 1)];
            double sum = row[i];

            for (size_t k = first; k < i; k++)
                sum -= scaled[k] * above[BAND - 1 - i + k];
            scaled[i] = sum;
            row[i] = sum * above[BAND - 1];
            diagonal -= sum * row[i];
            value -= row[i] * *change_at(fit, index + i - (BAND - 1));
        }
        if (!(diagonal > 0))
            return INFINITY;
        row[BAND - 1] = 1 / diagonal;
        *change_at(fit, index) = value;
        cost -= value * value * row[BAND - 1];
        determinant = frexp(determinant * diagonal, &exponent);
        exponents += exponent;
    }
    return cost + log(determinant) + exponents * M_LN2 -
           3 * (double)fit->jerk_count * log(stiffness);
}

static bool solve(const struct fit *fit, double stiffness)
{
    size_t size = 3 * fit->count;

    if (!isfinite(factor(fit, stiffness)))
        return false;
    for (size_t index = size; index-- > 0;) {
        double value = *change_at(fit, index) * fit->rows[index][BAND - 1];

        for (size_t below = size_min(BAND - 1, size - 1 - index); below > 0; below--)
            value -= fit->rows[index + below][BAND - 1 - below] * *change_at(fit, index + below);
        *change_at(fit, index) = value;
    }
    return true;
}

/* By golden sections of its logarithm. */
static double choose_stiffness(const struct fit *fit, double least)
{
    const double golden = (sqrt(5) - 1) / 2;
    double low = 0;
    double high = DECADES;
    double best = (1 - golden) * DECADES;
    double best_cost = factor(fit, least * pow(10, best));

    while (high - low > DECADES_PRECISION) {
        double tried = low + high - best;
        double cost = factor(fit, least * pow(10, tried));
        bool is_better = cost < best_cost;

        *((tried > best) == is_better ? &low : &high) = is_better ? best : tried;
        best = is_better ? tried : best;
        best_cost = is_better ? cost : best_cost;
    }
    return least * pow(10, best);
}

static double jerk_of_path(const struct fit *fit, size_t at)
{
    struct vector sum = fit->jerks[at].of_points;

    for (size_t i = 0; i < TERMS; i++)
        sum = vector_step(sum, fit->changes[at + i], fit->jerks[at].factors[i]);
    return vector_length(sum);
}

/* Cauchy's weights, for jerks in units of `scale`. */
static void reweigh(const struct fit *fit, double scale)
{
    for (size_t at = 0; at < fit->jerk_count; at++)
        fit->sizes[at] = (float)(jerk_of_path(fit, at) / scale);

    double usual = USUAL_JERKS * scale * quantile(fit->sizes, fit->jerk_count, 0.5);
    for (size_t at = 0; usual > 0 && at < fit->jerk_count; at++) {
        double ratio = jerk_of_path(fit, at) / usual;

        fit->jerks[at].weight = 1 / (1 + ratio * ratio);
    }
}

int path_fit(const struct path_point *points, size_t count, struct buffer *scratch)
{
    struct fit fit = {points, count, count - (TERMS - 1)};

    if (count < LEAST_POINTS)
        return 0;
    if (place_arrays(&fit, scratch) < 0)
        return -1;

    double mean_square = measure_jerks(&fit);
    if (!isnormal(mean_square))
        return 0;
    memset(fit.changes, 0, count * sizeof *fit.changes);
    reweigh(&fit, sqrt(mean_square));
    for (unsigned round = 0; round < ROUNDS; round++) {
        double stiffness = choose_stiffness(&fit, LEAST_STIFFNESS / mean_square);

        for (unsigned i = 0; i <= REWEIGHTINGS; i++) {
            if (!solve(&fit, stiffness))
                return 0;
            if (i < REWEIGHTINGS)
                reweigh(&fit, sqrt(mean_square));
        }
    }
    for (size_t i = 0; i < count; i++)
        points[i].estimate->position = vector_step(points[i].estimate->position, fit.changes[i], 1);
    return 0;
}
