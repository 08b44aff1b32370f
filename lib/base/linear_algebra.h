/* Small symmetric systems, in row-major doubles. They are solved by the million at sizes such as 3
 * and 9, where a call into LAPACK would cost more than the arithmetic. */
#ifndef BASE_LINEAR_ALGEBRA_H
#define BASE_LINEAR_ALGEBRA_H

#include <stdbool.h>
#include <stddef.h>

/* Replaces the lower triangle, which is all that it reads, by its Cholesky factor. False if the
 * matrix is not positive definite. */
bool cholesky_factor(double *matrix, size_t size);

/* Replaces the right-hand side by the solution. */
void cholesky_solve(const double *factor, size_t size, double *values);

/* Gives the eigenvalues in ascending order, and their unit vectors as rows. Destroys the matrix,
 * which must have both triangles. */
void symmetric_eigen(double *matrix, size_t size, double *values, double *vectors);

#endif
