/* Eigenvalues of symmetric matrices that are too small to load LAPACK for. */
#ifndef OP_CALIB_JACOBI_H
#define OP_CALIB_JACOBI_H

#include "base/vector.h"

enum {
    JACOBI_MOST = 4
};

struct small_matrix {
    unsigned size;
    double at[JACOBI_MOST][JACOBI_MOST];
};

struct eigensystem {
    double values[JACOBI_MOST];               /* ascending */
    double vectors[JACOBI_MOST][JACOBI_MOST]; /* a row for each, of length 1 */
};

/* Adds a b^T to a matrix of size 3. */
void small_matrix_add_product(struct small_matrix *matrix, struct vector a, struct vector b);

struct eigensystem jacobi_solve(struct small_matrix matrix);

#endif
