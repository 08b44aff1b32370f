#include "op/calib/similarity.h"

#include <string.h>

#include "camera/rotation.h"
#include "op/calib/jacobi.h"

struct vector similarity_rotate(const struct similarity *similarity, struct vector direction)
{
    const struct vector *axes = similarity->axes;

    return (struct vector){{vector_dot(axes[0], direction), vector_dot(axes[1], direction),
                            vector_dot(axes[2], direction)}};
}

struct vector similarity_apply(const struct similarity *similarity, struct vector point)
{
    return vector_step(similarity->shift, similarity_rotate(similarity, point), similarity->scale);
}

static void move_camera(const struct similarity *similarity, struct camera *camera)
{
    struct vector position = similarity_apply(similarity, camera_position(camera));

    for (unsigned row = 0; row < 3; row++) {
        struct vector axis = similarity_rotate(similarity, vector_of(camera->pose.rotation[row]));

        memcpy(camera->pose.rotation[row], axis.at, sizeof axis.at);
        camera->pose.translation[row] = -vector_dot(axis, position);
    }
}

void similarity_move_scene(const struct similarity *similarity, struct scene *scene)
{
    for (size_t i = 0; i < scene->camera_count; i++)
        move_camera(similarity, &scene->cameras[i].camera);
    for (size_t i = 0; i < scene->path_count; i++) {
        struct path_sample *samples = scene->paths[i].samples;

        for (size_t at = 0; at < scene->paths[i].count; at++)
            samples[at].position = similarity_apply(similarity, samples[at].position);
    }
}

static struct vector mean_of(const struct vector *points, size_t count)
{
    struct vector sum = {{0, 0, 0}};

    for (size_t i = 0; i < count; i++)
        sum = vector_step(sum, points[i], 1);
    return vector_scaled(sum, 1 / (double)count);
}

static struct small_matrix covariance_of(const struct vector *a, const struct vector *b,
                                         size_t count)
{
    const struct vector means[] = {mean_of(a, count), mean_of(b, count)};
    struct small_matrix sum = {3};

    for (size_t i = 0; i < count; i++)
        small_matrix_add_product(&sum, vector_minus(a[i], means[0]),
                                 vector_scaled(vector_minus(b[i], means[1]), 1 / (double)count));
    return sum;
}

static double trace_of(struct small_matrix matrix)
{
    return matrix.at[0][0] + matrix.at[1][1] + matrix.at[2][2];
}

/* Horn's method: the rotation's quaternion is the last eigenvector of this matrix. */
static struct small_matrix horn_matrix(struct small_matrix covariance)
{
    struct small_matrix matrix = {4, {{trace_of(covariance)}}};

    for (unsigned a = 0; a < 3; a++) {
        unsigned b = (a + 1) % 3;
        unsigned c = (a + 2) % 3;

        matrix.at[0][1 + a] = matrix.at[1 + a][0] = covariance.at[b][c] - covariance.at[c][b];
        matrix.at[1 + a][1 + b] = matrix.at[1 + b][1 + a] =
            covariance.at[a][b] + covariance.at[b][a];
        matrix.at[1 + a][1 + a] = 2 * covariance.at[a][a] - matrix.at[0][0];
    }
    return matrix;
}

struct similarity similarity_fit(const struct vector *from, const struct vector *to, size_t count)
{
    const struct eigensystem horn = jacobi_solve(horn_matrix(covariance_of(from, to, count)));
    struct similarity result = {horn.values[3] / trace_of(covariance_of(from, from, count))};
    double rotation[9];

    rotation_from_unit_quaternion(horn.vectors[3][0], vector_of(horn.vectors[3] + 1), rotation);
    for (size_t row = 0; row < 3; row++)
        result.axes[row] = vector_of(rotation + 3 * row);
    result.shift =
        vector_minus(mean_of(to, count), similarity_apply(&result, mean_of(from, count)));
    return result;
}

struct spread spread_of(const struct vector *points, size_t count)
{
    const struct eigensystem axes = jacobi_solve(covariance_of(points, points, count));

    return (struct spread){sqrt(fmax(axes.values[2], 0)), sqrt(fmax(axes.values[1], 0))};
}
