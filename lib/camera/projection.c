#include "camera/projection.h"

/* The least fraction of a row that must remain after orthogonalising it against the later ones. */
#define LEAST_INDEPENDENCE 1e-9

/* No real focal length is this small, but a pose that is mistaken for a projection gives 1. */
#define LEAST_FOCAL_LENGTH 2.0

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

int projection_to_camera(const double matrix[12], struct camera *camera)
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
