#include "camera/rotation.h"

#include <stddef.h>

/* Quaternions that were printed to two places still pass. */
#define LENGTH_TOLERANCE 0.02

void rotation_from_unit_quaternion(double w, struct vector axis, double matrix[9])
{
    const double *v = axis.at;

    for (size_t a = 0; a < 3; a++) {
        size_t b = (a + 1) % 3;
        size_t c = (a + 2) % 3;

        matrix[3 * a + a] = 1 - 2 * (v[b] * v[b] + v[c] * v[c]);
        matrix[3 * a + b] = 2 * (v[a] * v[b] - w * v[c]);
        matrix[3 * b + a] = 2 * (v[a] * v[b] + w * v[c]);
    }
}

void rotation_from_vector(const double vector[3], double matrix[9])
{
    double angle = vector_length(vector_of(vector));
    double factor = angle > 0 ? sin(angle / 2) / angle : 0;

    rotation_from_unit_quaternion(cos(angle / 2), vector_scaled(vector_of(vector), factor), matrix);
}

/* Sums of the elements give 4 q q^T for the quaternion q. Its row with the largest diagonal element
 * is the most accurate multiple of q, at any angle. */
void rotation_to_vector(const double matrix[9], double vector[3])
{
    double trace = matrix[0] + matrix[4] + matrix[8];
    double products[4][4] = {{1 + trace}};
    size_t best = 0;

    for (size_t a = 0; a < 3; a++) {
        size_t b = (a + 1) % 3;
        size_t c = (a + 2) % 3;

        products[0][1 + a] = products[1 + a][0] = matrix[3 * c + b] - matrix[3 * b + c];
        products[1 + a][1 + b] = products[1 + b][1 + a] = matrix[3 * a + b] + matrix[3 * b + a];
        products[1 + a][1 + a] = 1 + 2 * matrix[4 * a] - trace;
        best = products[1 + a][1 + a] > products[best][best] ? 1 + a : best;
    }

    const double *q = products[best];
    double sine = vector_length(vector_of(q + 1));
    for (size_t a = 0; a < 3; a++)
        vector[a] = sine > 0 ? q[1 + a] / copysign(sine, q[0]) * 2 * atan2(sine, fabs(q[0])) : 0;
}

int rotation_from_quaternion(const double quaternion[4], double matrix[9])
{
    struct vector axis = vector_of(quaternion + 1);
    double length = hypot(quaternion[0], vector_length(axis));

    if (!(fabs(length - 1) <= LENGTH_TOLERANCE))
        return fail("found a quaternion of length %g, expected 1", length);
    rotation_from_unit_quaternion(quaternion[0] / length, vector_scaled(axis, 1 / length), matrix);
    return 0;
}

static double cosine(double degrees)
{
    return fabs(fmod(degrees, 180)) == 90 ? 0 : cos(fmod(degrees, 360) * M_PI / 180);
}

void rotation_from_angles(const double degrees[3], double matrix[9])
{
    for (size_t i = 0; i < 9; i++)
        matrix[i] = i % 4 == 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double *first = matrix + 3 * ((axis + 1) % 3);
        double *second = matrix + 3 * ((axis + 2) % 3);
        double c = cosine(degrees[axis]);
        double s = cosine(degrees[axis] - 90);

        for (size_t column = 0; column < 3; column++) {
            double turned = c * first[column] - s * second[column];

            second[column] = s * first[column] + c * second[column];
            first[column] = turned;
        }
    }
}
