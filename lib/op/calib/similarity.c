#include "op/calib/similarity.h"

#include <string.h>

#include "base/linear_algebra.h"
#include "camera/rotation.h"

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

/* Row-major. Returns its trace. */
static double find_covariance(const struct vector *a, const struct vector *b, size_t count,
                              double matrix[9])
{
    const struct vector means[] = {mean_of(a, count), mean_of(b, count)};

    for (unsigned at = 0; at < 9; at++) {
        matrix[at] = 0;
        for (size_t i = 0; i < count; i++)
            matrix[at] += vector_minus(a[i], means[0]).at[at / 3] *
                          vector_minus(b[i], means[1]).at[at % 3] / (double)count;
    }
    return matrix[0] + matrix[4] + matrix[8];
}

/* Horn's method: the rotation's quaternion is the last eigenvector of a matrix of these sums. */
struct similarity similarity_fit(const struct vector *from, const struct vector *to, size_t count)
{
    double m[9];
    double variance = find_covariance(from, from, count, m);
    double horn[16] = {find_covariance(from, to, count, m)};
    double values[4];
    double vectors[16];

    for (size_t a = 0; a < 3; a++) {
        size_t b = (a + 1) % 3;
        size_t c = (a + 2) % 3;

        horn[1 + a] = horn[4 + 4 * a] = m[3 * b + c] - m[3 * c + b];
        horn[5 + 4 * a + b] = horn[5 + 4 * b + a] = m[3 * a + b] + m[3 * b + a];
        horn[5 + 5 * a] = 2 * m[4 * a] - horn[0];
    }
    symmetric_eigen(horn, 4, values, vectors);
    rotation_from_unit_quaternion(vectors[12], vector_of(vectors + 13), m);

    struct similarity result = {values[3] / variance,
                                {vector_of(m), vector_of(m + 3), vector_of(m + 6)}};
    result.shift =
        vector_minus(mean_of(to, count), similarity_apply(&result, mean_of(from, count)));
    return result;
}

struct spread spread_of(const struct vector *points, size_t count)
{
    double covariance[9];
    double values[3];
    double vectors[9];

    find_covariance(points, points, count, covariance);
    symmetric_eigen(covariance, 3, values, vectors);
    return (struct spread){sqrt(fmax(values[2], 0)), sqrt(fmax(values[1], 0))};
}
