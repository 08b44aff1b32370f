/* The linear geometry of two views. Matrices are 3x3 and row-major. */
#ifndef OP_CALIB_TWO_VIEW_H
#define OP_CALIB_TWO_VIEW_H

#include <stdbool.h>
#include <stddef.h>

#include "base/vector.h"

/* One object in two images, as x and y in each. */
struct point_pair {
    double first[2];
    double second[2];
};

/* Sums for a matrix that is fitted by least squares. All zero is empty. Coordinates should be
 * centred, and near 1. */
struct matrix_fit {
    double moments[9][9];
};

/* For a fundamental matrix F, with second' F first = 0. */
void fundamental_add(struct matrix_fit *fit, const struct point_pair *pair, double weight);

/* For a homography H, with second = H first. */
void homography_add(struct matrix_fit *fit, const struct point_pair *pair);

/* Of norm 1. Destroys the sums. False if they are empty. */
bool matrix_fit_solve(struct matrix_fit *fit, double matrix[9]);

/* The larger of the two points' squared distances from their epipolar lines, each multiplied by its
 * image's scale first. The smaller would be 0 for any path that is straight in one image. */
static inline double epipolar_distance2(const double f[9], const struct point_pair *pair,
                                        const double scales[2])
{
    const double *a = pair->first;
    const double *b = pair->second;
    double x = f[0] * a[0] + f[1] * a[1] + f[2];
    double y = f[3] * a[0] + f[4] * a[1] + f[5];
    double miss = x * b[0] + y * b[1] + f[6] * a[0] + f[7] * a[1] + f[8];
    double u = f[0] * b[0] + f[3] * b[1] + f[6];
    double v = f[1] * b[0] + f[4] * b[1] + f[7];
    double in_first = (u * u + v * v) * scales[1] * scales[1];
    double in_second = (x * x + y * y) * scales[0] * scales[0];

    miss *= scales[0] * scales[1];
    return miss * miss / (in_first < in_second ? in_first : in_second);
}

/* In the second image. */
double homography_distance(const double h[9], const struct point_pair *pair);

/* How far a matrix is from an essential one: 0 if its two largest singular values are equal, and 1
 * if it has only one. */
double essential_defect(const double matrix[9]);

/* One of the four poses of the second camera, numbered from 0, that the nearest essential matrix
 * allows. The first camera is the world's frame, and lies 1 away. */
void essential_pose(const double matrix[9], unsigned choice, double rotation[9],
                    struct vector *position);

#endif
