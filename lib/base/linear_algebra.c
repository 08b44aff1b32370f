#include "base/linear_algebra.h"

#include <float.h>
#include <math.h>

enum {
    MOST_SWEEPS = 30 /* Jacobi's method needs fewer than 10 */
};

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

bool cholesky_factor(double *matrix, size_t size)
{
    for (size_t column = 0; column < size; column++) {
        double *top = matrix + column * size;
        double pivot = top[column] - dot(top, top, column);

        if (!(pivot > 0 && pivot < INFINITY))
            return false;
        top[column] = sqrt(pivot);

        double inverse = 1 / top[column];
        for (double *row = top + size; row < matrix + size * size; row += size)
            row[column] = (row[column] - dot(row, top, column)) * inverse;
    }
    return true;
}

void cholesky_solve(const double *factor, size_t size, double *values)
{
    for (size_t i = 0; i < size; i++)
        values[i] = (values[i] - dot(factor + i * size, values, i)) / factor[i * size + i];
    for (size_t i = size; i-- > 0;) {
        values[i] /= factor[i * size + i];
        for (size_t j = 0; j < i; j++)
            values[j] -= factor[i * size + j] * values[i];
    }
}

/* Of two rows or two columns. */
static void rotate(double *a, double *b, size_t count, size_t stride, double cosine, double sine)
{
    for (size_t i = 0; i < count * stride; i += stride) {
        double first = a[i];

        a[i] = cosine * first - sine * b[i];
        b[i] = sine * first + cosine * b[i];
    }
}

/* One sweep of Jacobi's method. False if the matrix was diagonal already. */
static bool sweep(double *matrix, size_t size, double *vectors)
{
    bool rotated = false;

    for (size_t p = 0; p < size; p++) {
        for (size_t q = p + 1; q < size; q++) {
            double first = matrix[p * size + p];
            double second = matrix[q * size + q];
            double between = matrix[p * size + q];

            if (!(fabs(between) > DBL_EPSILON * (fabs(first) + fabs(second))))
                continue;

            double angle = atan(2 * between / (second - first)) / 2;
            double cosine = cos(angle);
            double sine = sin(angle);
            rotate(matrix + p * size, matrix + q * size, size, 1, cosine, sine);
            rotate(matrix + p, matrix + q, size, size, cosine, sine);
            rotate(vectors + p * size, vectors + q * size, size, 1, cosine, sine);
            rotated = true;
        }
    }
    return rotated;
}

void symmetric_eigen(double *matrix, size_t size, double *values, double *vectors)
{
    unsigned sweeps = 0;

    for (size_t i = 0; i < size * size; i++)
        vectors[i] = i % (size + 1) == 0;
    while (sweeps < MOST_SWEEPS && sweep(matrix, size, vectors))
        sweeps++;
    for (size_t i = 0; i < size; i++) {
        values[i] = matrix[i * size + i];
        for (size_t j = i; j > 0 && values[j] < values[j - 1]; j--) {
            double larger = values[j - 1];

            values[j - 1] = values[j];
            values[j] = larger;
            rotate(vectors + (j - 1) * size, vectors + j * size, size, 1, 0, 1);
        }
    }
}
