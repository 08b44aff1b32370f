/* Rotation matrices, row-major, from the other forms in which calibrations give them. */
#ifndef CAMERA_ROTATION_H
#define CAMERA_ROTATION_H

#include "base/error.h"
#include "base/vector.h"

/* Rodrigues' form: the axis, as long as the angle in radians. */
void rotation_from_vector(const double vector[3], double matrix[9]);
void rotation_to_vector(const double matrix[9], double vector[3]);

void rotation_from_unit_quaternion(double w, struct vector axis, double matrix[9]);

/* In the order w,x,y,z. Fails unless its length is near 1. */
MUST_CHECK int rotation_from_quaternion(const double quaternion[4], double matrix[9]);

/* Turns about x, then y, then z, by these degrees. Right angles are exact. */
void rotation_from_angles(const double degrees[3], double matrix[9]);

#endif
