#include "op/voxel/camera_tags.h"

#include <string.h>

/* Just as the tag holds it. */
struct camera_model {
    double matrix[9];
    double rotation[9];
    double translation[3];
    double fisheye;
    double coefficients[CAMERA_MOST_COEFFICIENTS];
};

static struct camera_model model_of(const struct camera *camera)
{
    const struct lens *lens = &camera->lens;
    struct camera_model model = {
        .matrix = {lens->focal[0], lens->skew, lens->center[0], 0, lens->focal[1], lens->center[1],
                   0, 0, 1},
        .fisheye = lens->fisheye,
    };

    memcpy(model.rotation, camera->pose.rotation, sizeof model.rotation);
    memcpy(model.translation, camera->pose.translation, sizeof model.translation);
    camera_get_distortion(camera, model.coefficients);
    return model;
}

int camera_tags_set(struct tags *tags, const struct rig *rig, const struct camera *const *cameras)
{
    struct buffer names = {0};
    struct buffer models = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < rig->count; i++) {
        const char *name = rig->members[i].name;
        struct camera_model model = cameras[i] ? model_of(cameras[i]) : (struct camera_model){0};

        ok = buffer_append(&names, name, strlen(name) + 1) == 0 &&
             buffer_append(&models, &model, sizeof model) == 0;
    }
    ok = ok && tags_set(tags, "camera-names", TAG_TEXTS, names.data, names.size) == 0 &&
         tags_set(tags, "camera-models", TAG_REALS, models.data, models.size) == 0;
    buffer_free(&names);
    buffer_free(&models);
    return ok ? 0 : -1;
}

/* Not by camera_complete, which refuses the negative focal length of a flipped image. */
static int read_model(const struct camera_model *model, struct camera *camera)
{
    *camera = (struct camera){0};
    if (model->matrix[8] == 0)
        return 0;
    if (camera_set_matrix(camera, model->matrix) < 0 ||
        camera_set_distortion(camera, model->coefficients, CAMERA_MOST_COEFFICIENTS,
                              model->fisheye != 0) < 0)
        return fail_within("the tag camera-models");
    camera_set_extrinsics(camera, model->rotation, model->translation);
    lens_complete(&camera->lens);
    return 0;
}

int camera_tags_read(const struct tags *tags, struct buffer *cameras)
{
    size_t count = tags_count(tags, "camera-names");
    struct camera_model model;
    struct tag models;

    if (count == 0 || !tags_find(tags, "camera-models", &models))
        return fail("found a grid without its cameras: make it again with vvoxel, and without "
                    "--accumulate or --method rays");
    if (count > RIG_MAX_CAMERAS || models.size != count * sizeof model)
        return fail("found a camera-models tag that is not %zu reals for each of %zu names",
                    sizeof model / sizeof(double), count);
    if (buffer_prepare(cameras, count, sizeof(struct camera)) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        memcpy(&model, (const char *)models.value + i * sizeof model, sizeof model);
        if (read_model(&model, (struct camera *)(void *)cameras->data + i) < 0)
            return -1;
    }
    return 0;
}
