#include "op/calib/jacobi.h"

#include <string.h>

enum {
    SWEEPS = 12 /* the convergence is quadratic, and takes about 5 */
};

void small_matrix_add_product(struct small_matrix *matrix, struct vector a, struct vector b)
{
    for (unsigned row = 0; row < 3; row++) {
        for (unsigned column = 0; column < 3; column++)
            matrix->at[row][column] += a.at[row] * b.at[column];
    }
}

static void rotate(double *a, double *b, double cosine, double sine)
{
    double first = cosine * *a - sine * *b;

    *b = sine * *a + cosine * *b;
    *a = first;
}

/* Rotates the axes p and q so that the element between them becomes 0. */
static void eliminate(struct small_matrix *matrix, struct small_matrix *axes, unsigned p,
                      unsigned q)
{
    double(*m)[JACOBI_MOST] = matrix->at;

    if (m[p][q] == 0)
        return;

    double angle = m[p][p] == m[q][q] ? M_PI / 4 : atan(2 * m[p][q] / (m[q][q] - m[p][p])) / 2;
    double cosine = cos(angle);
    double sine = sin(angle);
    for (unsigned i = 0; i < matrix->size; i++)
        rotate(&m[i][p], &m[i][q], cosine, sine);
    for (unsigned i = 0; i < matrix->size; i++) {
        rotate(&m[p][i], &m[q][i], cosine, sine);
        rotate(&axes->at[p][i], &axes->at[q][i], cosine, sine);
    }
}

struct eigensystem jacobi_solve(struct small_matrix matrix)
{
    struct small_matrix axes = {matrix.size, {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}};
    struct eigensystem result = {0};

    for (unsigned sweep = 0; sweep < SWEEPS; sweep++) {
        for (unsigned p = 0; p < matrix.size; p++) {
            for (unsigned q = p + 1; q < matrix.size; q++)
                eliminate(&matrix, &axes, p, q);
        }
    }
    for (unsigned i = 0; i < matrix.size; i++) {
        double value = matrix.at[i][i];
        unsigned rank = 0;

        for (unsigned other = 0; other < matrix.size; other++)
            rank += other < i ? matrix.at[other][other] <= value : matrix.at[other][other] < value;
        result.values[rank] = value;
        memcpy(result.vectors[rank], axes.at[i], sizeof axes.at[i]);
    }
    return result;
}
