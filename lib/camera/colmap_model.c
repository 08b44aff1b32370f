#include "camera/colmap_model.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/size.h"
#include "camera/rotation.h"
#include "camera/shots.h"

/* By COLMAP's number. */
static const struct colmap_lens_type types[] = {
    {"SIMPLE_PINHOLE", 1, false, ""},
    {"PINHOLE", 2, false, ""},
    {"SIMPLE_RADIAL", 1, false, "0"},
    {"RADIAL", 1, false, "01"},
    {"OPENCV", 2, false, "0123"},
    {"OPENCV_FISHEYE", 2, true, "0123"},
    {"FULL_OPENCV", 2, false, "01234567"},
    {"FOV", 2, false, "-"},
    {"SIMPLE_RADIAL_FISHEYE", 1, true, "0"},
    {"RADIAL_FISHEYE", 1, true, "01"},
    {"THIN_PRISM_FISHEYE", 2, true, "01--23--"},
    {"RAD_TAN_THIN_PRISM_FISHEYE", 2, true, "0123--------"},
    {"SIMPLE_DIVISION", 1, false, "-"},
    {"DIVISION", 2, false, "-"},
    {"SIMPLE_FISHEYE", 1, true, ""},
    {"FISHEYE", 2, true, ""},
    {"EUCM"},
    {"EQUIRECTANGULAR"},
};

struct numbered_lens {
    double number;
    struct camera camera;
};

const struct colmap_lens_type *colmap_type_named(struct words name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (words_are(name, types[i].name) && types[i].focal_lengths > 0)
            return &types[i];
    }
    error_set(ERROR_DATA,
              "found the model %s, expected one of OpenCV's kind, such as PINHOLE, RADIAL, OPENCV "
              "or OPENCV_FISHEYE",
              words_quote(name).text);
    return NULL;
}

const struct colmap_lens_type *colmap_type_numbered(uint64_t number)
{
    if (number < COUNT_OF(types))
        return colmap_type_named(words_of(types[number].name));
    error_set(ERROR_DATA, "found the model number %" PRIu64 ", which is not known", number);
    return NULL;
}

size_t colmap_parameter_count(const struct colmap_lens_type *type)
{
    return type->focal_lengths + 2 + strlen(type->terms);
}

static const struct camera *find_lens(const struct colmap_model *model, double number)
{
    const struct numbered_lens *lenses = (const void *)model->lenses.data;

    for (size_t i = 0; i < model->lenses.size / sizeof *lenses; i++) {
        if (lenses[i].number == number)
            return &lenses[i].camera;
    }
    return NULL;
}

static int set_terms(const struct colmap_lens_type *type, const double *terms,
                     struct camera *camera)
{
    double coefficients[8] = {0};

    for (size_t i = 0; type->terms[i]; i++) {
        if (type->terms[i] != '-')
            coefficients[type->terms[i] - '0'] = terms[i];
        else if (terms[i] != 0)
            return fail("found the model \"%s\" with %g as its parameter %zu, a term that OpenCV's "
                        "models lack: calibrate with OPENCV, FULL_OPENCV or OPENCV_FISHEYE",
                        type->name, terms[i], type->focal_lengths + 3 + i);
    }
    return camera_set_distortion(camera, coefficients, COUNT_OF(coefficients), type->fisheye);
}

/* COLMAP puts pixel centres on halves. */
int colmap_add_lens(struct colmap_model *model, double number, const struct colmap_lens_type *type,
                    const double *values)
{
    struct numbered_lens lens = {number, {.pixels = PIXELS_STORED}};
    const double *focal = values + 2;
    const double *center = focal + type->focal_lengths;
    const double matrix[] = {
        focal[0], 0, center[0] - 0.5, 0, focal[type->focal_lengths - 1], center[1] - 0.5, 0, 0, 1};

    if (find_lens(model, number))
        return fail("found CAMERA_ID %.15g twice", number);
    if (model->lenses.size / sizeof lens == RIG_MAX_CAMERAS)
        return fail("found more than %d cameras", RIG_MAX_CAMERAS);
    if (camera_set_size(&lens.camera, values[0], values[1]) < 0 ||
        camera_set_matrix(&lens.camera, matrix) < 0 ||
        set_terms(type, center + 2, &lens.camera) < 0)
        return -1;
    return buffer_append(&model->lenses, &lens, sizeof lens);
}

/* COLMAP writes them in no order, so they are sorted by their numbers. */
int colmap_add_shot(struct colmap_model *model, struct colmap_shot shot)
{
    size_t place = model->shot_count;

    if (place == RIG_MAX_CAMERAS)
        return fail("found more than %d images, expected one for each camera", RIG_MAX_CAMERAS);
    for (; place > 0 && model->shots[place - 1].number > shot.number; place--)
        model->shots[place] = model->shots[place - 1];
    model->shots[place] = shot;
    model->shot_count++;
    return 0;
}

static int add_camera(const struct colmap_model *model, const struct colmap_shot *shot,
                      const char *name, struct rig *rig)
{
    const struct camera *lens = find_lens(model, shot->lens_number);
    double rotation[9];

    if (!lens)
        return fail("found CAMERA_ID %.15g, which the file of cameras does not have",
                    shot->lens_number);
    if (rotation_from_quaternion(shot->quaternion, rotation) < 0)
        return -1;

    struct camera camera = *lens;
    camera_set_extrinsics(&camera, rotation, shot->translation);
    return rig_add(rig, name, RIG_EVERY_FRAME, camera);
}

static int add_lenses(const struct colmap_model *model, struct rig *rig)
{
    const struct numbered_lens *lenses = (const void *)model->lenses.data;

    for (size_t i = 0; i < model->lenses.size / sizeof *lenses; i++) {
        struct phrase name;

        snprintf(name.text, sizeof name.text, "%.15g", lenses[i].number);
        if (rig_add(rig, name.text, RIG_EVERY_FRAME, lenses[i].camera) < 0)
            return fail_within("camera %s", name.text);
    }
    return 0;
}

int colmap_to_rig(const struct colmap_model *model, struct rig *rig)
{
    struct words images[RIG_MAX_CAMERAS];

    if (model->shot_count == 0 && model->lenses.size > 0 && rig->lenses_only)
        return add_lenses(model, rig);
    if (model->shot_count == 0)
        return fail("found no images, and so no poses");
    for (size_t i = 0; i < model->shot_count; i++)
        images[i] = model->shots[i].image;

    bool by_folder = shots_have_own_folders(images, model->shot_count);
    for (size_t i = 0; i < model->shot_count; i++) {
        const struct colmap_shot *shot = &model->shots[i];
        struct phrase name = shots_name(shot->image, by_folder);

        if (add_camera(model, shot, name.text, rig) == 0)
            continue;
        error_prefix("camera %s", name.text);
        if (shot->line > 0)
            error_prefix("line %zu", shot->line);
        return fail_at("%s", shot->path);
    }
    return 0;
}
