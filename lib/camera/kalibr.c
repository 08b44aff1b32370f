/* Kalibr's camchain: the tables cam0, cam1 and so on, each placed relative to the one before. */
#include <stdio.h>

#include "base/size.h"
#include "camera/fields.h"

static bool recognises(const struct rig_file *file)
{
    const json_t *first = json_object_get(rig_json(file), "cam0");

    return json_is_array(json_object_get(first, "intrinsics")) &&
           (json_object_get(first, "camera_model") || json_object_get(first, "distortion_model"));
}

static int read_lens(struct fields *fields, struct camera *camera)
{
    double terms[CAMERA_MOST_COEFFICIENTS];
    double pinhole[4];
    double size[2];
    bool fisheye = false;
    size_t count;

    if (fields_lens_models(fields, &fisheye) < 0 ||
        fields_numbers(fields, "intrinsics", pinhole, COUNT_OF(pinhole)) < 0 ||
        fields_numbers(fields, "resolution", size, COUNT_OF(size)) < 0 ||
        camera_set_size(camera, size[0], size[1]) < 0 ||
        fields_some_numbers(fields, "distortion_coeffs", terms, COUNT_OF(terms), &count) < 0 ||
        camera_set_distortion(camera, terms, count, fisheye) < 0 ||
        fields_check_terms(fields, terms, count) < 0)
        return -1;
    return camera_set_matrix(
        camera, (const double[]){pinhole[0], 0, pinhole[2], 0, pinhole[1], pinhole[3], 0, 0, 1});
}

/* The pose that applies `first`, and then the upper three rows of a 4x4 matrix. */
static struct pose chained(const double matrix[12], const struct pose *first)
{
    struct pose pose = {0};

    for (size_t row = 0; row < 3; row++) {
        const double *factors = matrix + 4 * row;

        for (size_t inner = 0; inner < 3; inner++) {
            for (size_t column = 0; column < 3; column++)
                pose.rotation[row][column] += factors[inner] * first->rotation[inner][column];
        }
        pose.translation[row] =
            vector_dot(vector_of(factors), vector_of(first->translation)) + factors[3];
    }
    return pose;
}

static struct pose inverse_of(const struct pose *pose)
{
    struct pose inverse;

    for (size_t row = 0; row < 3; row++) {
        for (size_t column = 0; column < 3; column++)
            inverse.rotation[row][column] = pose->rotation[column][row];
        inverse.translation[row] =
            -vector_dot(vector_of(inverse.rotation[row]), vector_of(pose->translation));
    }
    return inverse;
}

/* The world is the frame of cam0 if there is a chain, and else that of the IMU. */
static int read_pose(struct fields *fields, bool is_chain, const struct rig *rig, struct pose *pose)
{
    static const struct pose identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    bool is_inverse = !is_chain && !fields_has(fields, "T_cam_imu");
    const char *key = is_chain ? "T_cn_cnm1" : is_inverse ? "T_imu_cam" : "T_cam_imu";
    double matrix[16];

    *pose = identity;
    if (is_chain && rig->count == 0)
        return 0;
    if (fields_numbers(fields, key, matrix, COUNT_OF(matrix)) < 0)
        return -1;
    if (fabs(matrix[12]) + fabs(matrix[13]) + fabs(matrix[14]) + fabs(matrix[15] - 1) > 1e-4)
        return fail("found a \"%s\" whose last row is not 0, 0, 0, 1", key);
    *pose = chained(matrix, is_chain ? &rig_first(rig, rig->count - 1)->pose : &identity);
    if (is_inverse)
        *pose = inverse_of(pose);
    return 0;
}

static size_t count_cameras(json_t *root)
{
    size_t count = 0;
    const char *key;
    json_t *table;

    json_object_foreach (root, key, table)
        count += json_object_get(table, "intrinsics") != NULL;
    return count;
}

static int read_cameras(const struct rig_file *file, struct rig *rig)
{
    json_t *root = file->document.root;
    const json_t *first = json_object_get(root, "cam0");
    size_t count = count_cameras(root);
    bool is_chain = json_object_get(json_object_get(root, "cam1"), "T_cn_cnm1") ||
                    (!json_object_get(first, "T_cam_imu") && !json_object_get(first, "T_imu_cam"));

    for (size_t i = 0; i < count; i++) {
        struct camera camera = {0};
        struct phrase name;

        snprintf(name.text, sizeof name.text, "cam%zu", i);

        struct fields fields = {&file->document, json_object_get(root, name.text)};
        if (!fields.entry)
            return fail("found %zu cameras but no %s, expected them numbered from 0", count,
                        name.text);
        if (read_lens(&fields, &camera) < 0 ||
            (!rig->lenses_only && read_pose(&fields, is_chain, rig, &camera.pose) < 0) ||
            fields_add(&fields, rig, name.text, RIG_EVERY_FRAME, camera) < 0)
            return fields_blame(&fields, name.text);
    }
    return 0;
}

const struct rig_reader rig_reader_kalibr = {"Kalibr's camchain", recognises, read_cameras};
