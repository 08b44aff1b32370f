#include "op/calib/two_view.h"

#include "base/linear_algebra.h"

enum {
    INVERSE_ITERATIONS = 3
};

static void add_row(struct matrix_fit *fit, const double row[9], double weight)
{
#pragma GCC unroll 9
    for (unsigned i = 0; i < 9; i++) {
#pragma GCC unroll 9
        for (unsigned j = 0; j <= i; j++)
            fit->moments[i][j] += weight * row[i] * row[j];
    }
}

void fundamental_add(struct matrix_fit *fit, const struct point_pair *pair, double weight)
{
    const double *a = pair->first;
    const double *b = pair->second;

    add_row(
        fit,
        (double[]){b[0] * a[0], b[0] * a[1], b[0], b[1] * a[0], b[1] * a[1], b[1], a[0], a[1], 1},
        weight);
}

void homography_add(struct matrix_fit *fit, const struct point_pair *pair)
{
    const double *a = pair->first;
    const double *b = pair->second;

    add_row(fit, (double[]){a[0], a[1], 1, 0, 0, 0, -b[0] * a[0], -b[0] * a[1], -b[0]}, 1);
    add_row(fit, (double[]){0, 0, 0, a[0], a[1], 1, -b[1] * a[0], -b[1] * a[1], -b[1]}, 1);
}

/* The eigenvector of the least eigenvalue, by inverse iteration. */
bool matrix_fit_solve(struct matrix_fit *fit, double matrix[9])
{
    double *moments = (double *)fit->moments;
    double trace = 0;

    for (unsigned i = 0; i < 9; i++)
        trace += fit->moments[i][i];
    for (unsigned i = 0; i < 9; i++) {
        fit->moments[i][i] += 1e-13 * trace;
        matrix[i] = 1.0 / (1 + i);
    }
    if (!cholesky_factor(moments, 9))
        return false;
    for (unsigned iteration = 0; iteration < INVERSE_ITERATIONS; iteration++)
        cholesky_solve(moments, 9, matrix);

    double squares = 0;
    for (unsigned i = 0; i < 9; i++)
        squares += matrix[i] * matrix[i];
    for (unsigned i = 0; i < 9; i++)
        matrix[i] /= sqrt(squares);
    return true;
}

static struct vector transform(const double matrix[9], struct vector value)
{
    return (struct vector){{vector_dot(vector_of(matrix), value),
                            vector_dot(vector_of(matrix + 3), value),
                            vector_dot(vector_of(matrix + 6), value)}};
}

double homography_distance(const double h[9], const struct point_pair *pair)
{
    struct vector to = transform(h, (struct vector){{pair->first[0], pair->first[1], 1}});

    return hypot(to.at[0] / to.at[2] - pair->second[0], to.at[1] / to.at[2] - pair->second[1]);
}

/* The squared singular values in ascending order, and the right singular vectors as rows. */
static void decompose(const double matrix[9], double squares[3], double vectors[9])
{
    double product[9] = {0};

    for (size_t cell = 0; cell < 9; cell++) {
        for (size_t row = 0; row < 3; row++)
            product[cell] += matrix[3 * row + cell / 3] * matrix[3 * row + cell % 3];
    }
    symmetric_eigen(product, 3, squares, vectors);
}

double essential_defect(const double matrix[9])
{
    double squares[3];
    double vectors[9];

    decompose(matrix, squares, vectors);
    return 1 - sqrt(fmax(squares[1], 0) / squares[2]);
}

/* With E = U S V', the rotation is U W V' for a quarter turn W either way, and the position is the
 * null vector with either sign. */
void essential_pose(const double matrix[9], unsigned choice, double rotation[9],
                    struct vector *position)
{
    double squares[3];
    double vectors[9];
    double turn = choice & 1 ? 1 : -1;

    decompose(matrix, squares, vectors);

    struct vector v[3] = {vector_of(vectors + 6), vector_of(vectors + 3)};
    struct vector u[3] = {vector_unit(transform(matrix, v[0])),
                          vector_unit(transform(matrix, v[1]))};
    v[2] = vector_cross(v[0], v[1]);
    u[2] = vector_cross(u[0], u[1]);
    for (size_t cell = 0; cell < 9; cell++) {
        size_t row = cell / 3;
        size_t column = cell % 3;

        rotation[cell] = turn * (u[1].at[row] * v[0].at[column] - u[0].at[row] * v[1].at[column]) +
                         u[2].at[row] * v[2].at[column];
    }
    *position = vector_scaled(v[2], choice & 2 ? 1 : -1);
}
