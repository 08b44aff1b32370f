#include "camera/camera.h"

#include <string.h>

/* Rotations that were printed to three decimals still pass. */
#define ROTATION_TOLERANCE 5e-3

/* The least fraction of a row that must remain after orthogonalising it against the later ones. */
#define LEAST_INDEPENDENCE 1e-9

/* No real focal length is this small, but a pose that is mistaken for a projection gives 1. */
#define LEAST_FOCAL_LENGTH 2.0

enum {
    LARGEST_SIDE = 1 << 24,
    PLACEHOLDER_SIDE = 1024
};

bool camera_is_side(double side)
{
    return side >= 1 && side <= LARGEST_SIDE && side == floor(side);
}

int camera_set_size(struct camera *camera, double width, double height)
{
    if (!camera_is_side(width) || !camera_is_side(height))
        return fail("found the size %gx%g, expected whole numbers from 1 to %d", width, height,
                    LARGEST_SIDE);
    camera->width = (size_t)width;
    camera->height = (size_t)height;
    return 0;
}

int camera_set_matrix(struct camera *camera, const double matrix[9])
{
    struct lens *lens = &camera->lens;

    if (matrix[3] != 0 || matrix[6] != 0 || matrix[7] != 0 || matrix[8] != 1)
        return fail("found a camera matrix that is not [fx, s, cx, 0, fy, cy, 0, 0, 1]%s",
                    matrix[2] == 0 && matrix[6] != 0 ? ": it seems to be transposed" : "");
    lens->focal[0] = matrix[0];
    lens->skew = matrix[1];
    lens->center[0] = matrix[2];
    lens->focal[1] = matrix[4];
    lens->center[1] = matrix[5];
    return 0;
}

int camera_set_fov(struct camera *camera, double horizontal_radians)
{
    struct lens *lens = &camera->lens;

    if (!(horizontal_radians > 0 && horizontal_radians < M_PI))
        return fail("found a field of view of %g radians (%g degrees), expected between 0 and 180 "
                    "degrees",
                    horizontal_radians, horizontal_radians * 180 / M_PI);
    camera->any_size = camera->width == 0;
    if (camera->any_size)
        camera->width = camera->height = PLACEHOLDER_SIDE;
    lens->focal[0] = lens->focal[1] = (double)camera->width / 2 / tan(horizontal_radians / 2);
    lens->center[0] = ((double)camera->width - 1) / 2;
    lens->center[1] = ((double)camera->height - 1) / 2;
    return 0;
}

void camera_leave_size_open(struct camera *camera)
{
    const double *center = camera->lens.center;

    camera->size_unknown = true;
    camera->width = (size_t)fmin(fmax(round(2 * center[0] + 1), 1), LARGEST_SIDE);
    camera->height = (size_t)fmin(fmax(round(2 * center[1] + 1), 1), LARGEST_SIDE);
}

static bool is_full_list(size_t count, bool fisheye)
{
    return count == 0 || count == 4 ||
           (!fisheye && (count == 5 || count == 8 || count == 12 || count == 14));
}

int camera_set_distortion(struct camera *camera, const double *values, size_t count, bool fisheye)
{
    struct lens *lens = &camera->lens;
    double all[CAMERA_MOST_COEFFICIENTS] = {0};

    /* Programs pad their lists with the zeros of terms that were not fitted. */
    while (count > 4 && !is_full_list(count, fisheye) && values[count - 1] == 0)
        count--;
    if (!is_full_list(count, fisheye))
        return fail("found %zu distortion coefficients, expected %s", count,
                    fisheye ? "4 for a fisheye" : "4, 5, 8, 12 or 14");
    for (size_t i = 0; i < count; i++)
        all[fisheye && i >= 2 ? i + 2 : i] = values[i];
    if (!(fabs(all[12]) < M_PI / 2 && fabs(all[13]) < M_PI / 2))
        return fail("found a sensor tilted by %g and %g, expected radians, less than a right angle",
                    all[12], all[13]);
    lens->fisheye = fisheye;
    memcpy(lens->radial, all, 2 * sizeof *all);
    memcpy(lens->tangential, all + 2, sizeof lens->tangential);
    memcpy(lens->radial + 2, all + 4, 4 * sizeof *all);
    memcpy(lens->prism, all + 8, sizeof lens->prism);
    memcpy(lens->tilt, all + 12, sizeof lens->tilt);
    return 0;
}

size_t camera_get_distortion(const struct camera *camera, double values[CAMERA_MOST_COEFFICIENTS])
{
    const struct lens *lens = &camera->lens;

    memcpy(values, lens->radial, 4 * sizeof *values);
    if (lens->fisheye)
        return 4;
    memcpy(values + 2, lens->tangential, sizeof lens->tangential);
    memcpy(values + 4, lens->radial + 2, 4 * sizeof *values);
    memcpy(values + 8, lens->prism, sizeof lens->prism);
    memcpy(values + 12, lens->tilt, sizeof lens->tilt);
    return lens->extended ? 14 : 8;
}

void camera_set_extrinsics(struct camera *camera, const double rotation[9],
                           const double translation[3])
{
    for (unsigned row = 0; row < 3; row++) {
        for (unsigned column = 0; column < 3; column++)
            camera->pose.rotation[row][column] = rotation[3 * row + column];
        camera->pose.translation[row] = translation[row];
    }
}

void camera_set_placement(struct camera *camera, const double to_world[9], struct vector position)
{
    struct pose *pose = &camera->pose;

    for (unsigned row = 0; row < 3; row++) {
        for (unsigned column = 0; column < 3; column++)
            pose->rotation[row][column] = (row == 0 ? 1 : -1) * to_world[3 * column + row];
        pose->translation[row] = -vector_dot(vector_of(pose->rotation[row]), position);
    }
}

/* RQ decomposition, by Gram-Schmidt from the last row up. */
static int rq_decompose(struct vector rows[3], double upper[3][3])
{
    for (unsigned row = 3; row-- > 0;) {
        double length = vector_length(rows[row]);

        for (unsigned later = 2; later > row; later--) {
            upper[row][later] = vector_dot(rows[row], rows[later]);
            rows[row] = vector_step(rows[row], rows[later], -upper[row][later]);
        }
        upper[row][row] = vector_length(rows[row]);
        if (!(upper[row][row] > LEAST_INDEPENDENCE * length))
            return fail("found a projection whose first three columns are singular, expected that "
                        "of a camera at a finite distance");
        rows[row] = vector_unit(rows[row]);
    }
    return 0;
}

int camera_set_projection(struct camera *camera, const double matrix[12])
{
    struct pose *pose = &camera->pose;
    struct vector rows[3];
    double upper[3][3] = {{0}};
    double scale = fmax(fabs(matrix[8]), fmax(fabs(matrix[9]), fabs(matrix[10])));

    for (size_t row = 0; row < 3; row++)
        rows[row] = vector_scaled(vector_of(matrix + 4 * row), 1 / scale);
    if (rq_decompose(rows, upper) < 0)
        return -1;

    /* Only one sign makes a rotation of them, and that sign decides which side is in front. */
    double sign = copysign(1, vector_dot(vector_cross(rows[0], rows[1]), rows[2]));
    for (size_t row = 3; row-- > 0;) {
        double rest = sign * matrix[4 * row + 3] / scale;

        for (size_t later = 2; later > row; later--)
            rest -= upper[row][later] * pose->translation[later];
        pose->translation[row] = rest / upper[row][row];
        for (size_t column = 0; column < 3; column++)
            pose->rotation[row][column] = sign * rows[row].at[column];
    }

    double intrinsics[9];
    for (size_t i = 0; i < 9; i++)
        intrinsics[i] = upper[i / 3][i % 3] / upper[2][2];
    if (intrinsics[0] < LEAST_FOCAL_LENGTH || intrinsics[4] < LEAST_FOCAL_LENGTH)
        return fail("found a projection with focal lengths of %g and %g, expected pixels: it "
                    "should be K [R|t]",
                    intrinsics[0], intrinsics[4]);
    if (camera_set_matrix(camera, intrinsics) < 0)
        return -1;
    if (camera->width == 0)
        camera_leave_size_open(camera);
    return 0;
}

static int check_rotation(const struct pose *pose)
{
    const struct vector rows[] = {vector_of(pose->rotation[0]), vector_of(pose->rotation[1]),
                                  vector_of(pose->rotation[2])};

    for (unsigned a = 0; a < 3; a++) {
        for (unsigned b = a; b < 3; b++) {
            double error = fabs(vector_dot(rows[a], rows[b]) - (a == b));

            if (!(error <= ROTATION_TOLERANCE))
                return fail("found a rotation that is none: times its transpose it is %.3g off "
                            "the identity",
                            error);
        }
    }
    if (vector_dot(vector_cross(rows[0], rows[1]), rows[2]) < 0)
        return fail("found a rotation that is a reflection: its determinant is -1, expected 1");
    return 0;
}

static bool are_sane(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(values[i]) <= CAMERA_LARGEST_NUMBER))
            return false;
    }
    return true;
}

int camera_complete(struct camera *camera)
{
    struct lens *lens = &camera->lens;

    if (!camera->affine_pose && check_rotation(&camera->pose) < 0)
        return -1;
    if (!are_sane(lens->focal, 2) || !are_sane(lens->center, 2) || !are_sane(&lens->skew, 1) ||
        !are_sane(lens->radial, 6) || !are_sane(lens->tangential, 2) || !are_sane(lens->prism, 4) ||
        !are_sane(camera->pose.translation, 3))
        return fail("found a number beyond %g", CAMERA_LARGEST_NUMBER);
    if (lens->focal[0] < 1 || lens->focal[1] < 1)
        return fail("found the focal lengths %g and %g, expected pixels, from 1 up", lens->focal[0],
                    lens->focal[1]);
    lens_complete(lens);
    if (lens->reach == 0)
        return fail("found distortion coefficients that fold the image back at its centre");
    return 0;
}

/* By the true inverse: the transpose of a rounded rotation would misplace a distant camera. */
static struct vector to_world(const struct pose *pose, struct vector local)
{
    struct vector sum = {{0, 0, 0}};
    double determinant = 1;

    for (unsigned row = 0; row < 3; row++) {
        struct vector column = vector_cross(vector_of(pose->rotation[(row + 1) % 3]),
                                            vector_of(pose->rotation[(row + 2) % 3]));

        determinant = vector_dot(column, vector_of(pose->rotation[row]));
        sum = vector_step(sum, column, local.at[row]);
    }
    return vector_scaled(sum, 1 / determinant);
}

struct vector camera_position(const struct camera *camera)
{
    return to_world(&camera->pose, vector_scaled(vector_of(camera->pose.translation), -1));
}

struct vector camera_axis(const struct camera *camera, unsigned axis)
{
    return to_world(&camera->pose, (struct vector){{axis == 0, axis == 1, axis == 2}});
}

bool camera_project(const struct camera *camera, struct vector point, double pixel[2])
{
    struct lens_batch batch;

    for (unsigned axis = 0; axis < 3; axis++)
        batch.world[axis][0] = point.at[axis];
    lens_project(ISA_PORTABLE, &camera->lens, &camera->pose, &batch, 1);
    pixel[0] = batch.pixel[0][0];
    pixel[1] = batch.pixel[1][0];
    return pixel[0] >= -0.5 && pixel[0] < (double)camera->width - 0.5 && pixel[1] >= -0.5 &&
           pixel[1] < (double)camera->height - 0.5;
}

bool camera_ray(const struct camera *camera, const double pixel[2], struct vector *direction)
{
    struct vector local = {{0, 0, 1}};
    bool exists = lens_unproject(&camera->lens, pixel, local.at);

    *direction = vector_unit(to_world(&camera->pose, local));
    return exists;
}
