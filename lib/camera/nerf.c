/* The transforms.json of NeRF, Instant-NGP and Nerfstudio. */
#include <string.h>

#include "base/size.h"
#include "camera/fields.h"
#include "camera/shots.h"

static bool recognises(const struct rig_file *file)
{
    return json_is_array(json_object_get(rig_json(file), "frames"));
}

static int read_size(struct fields *fields, struct camera *camera)
{
    double size[2];

    if (!fields_has(fields, "w") && !fields_has(fields, "h"))
        return 0;
    if (fields_numbers(fields, "w", &size[0], 1) < 0 ||
        fields_numbers(fields, "h", &size[1], 1) < 0)
        return -1;
    return camera_set_size(camera, size[0], size[1]);
}

static int read_angles(struct fields *fields, struct camera *camera)
{
    double angle;

    if (!fields_has(fields, "camera_angle_x"))
        return fail("found neither \"fl_x\" nor \"camera_angle_x\"");
    if (fields_numbers(fields, "camera_angle_x", &angle, 1) < 0 ||
        camera_set_fov(camera, angle) < 0)
        return -1;
    if (camera->any_size && (fields_has(fields, "cx") || fields_has(fields, "cy")))
        return fail("found \"cx\" or \"cy\" with only an angle, expected \"w\" and \"h\" too");
    if (camera->any_size || !fields_has(fields, "camera_angle_y"))
        return 0;
    if (fields_numbers(fields, "camera_angle_y", &angle, 1) < 0)
        return -1;
    camera->lens.focal[1] = (double)camera->height / 2 / tan(angle / 2);
    return 0;
}

/* Pixel centres are on halves, as in COLMAP, which most of these files come from. */
static int read_focus(struct fields *fields, struct camera *camera)
{
    struct lens *lens = &camera->lens;

    if ((fields_has(fields, "fl_x") ? fields_number(fields, "fl_x", &lens->focal[0])
                                    : read_angles(fields, camera)) < 0)
        return -1;
    if (lens->focal[1] == 0)
        lens->focal[1] = lens->focal[0];

    double center[] = {(double)camera->width / 2, (double)camera->height / 2};
    if (camera->width == 0 && !(fields_has(fields, "cx") && fields_has(fields, "cy")))
        return fail("found \"fl_x\" alone, expected \"w\" and \"h\", or \"cx\" and \"cy\", too");
    if (fields_number(fields, "fl_y", &lens->focal[1]) < 0 ||
        fields_number(fields, "cx", &center[0]) < 0 || fields_number(fields, "cy", &center[1]) < 0)
        return -1;
    lens->center[0] = center[0] - 0.5;
    lens->center[1] = center[1] - 0.5;
    if (camera->width == 0)
        camera_leave_size_open(camera);
    return 0;
}

static int read_distortion(struct fields *fields, struct camera *camera)
{
    /* In OpenCV's order, and then those that its model lacks. */
    static const char *const pinhole_keys[] = {"k1", "k2", "p1", "p2", "k3", "k4"};
    static const char *const fisheye_keys[] = {"k1", "k2", "k3", "k4", "p1", "p2"};
    double values[COUNT_OF(pinhole_keys)] = {0};
    bool fisheye = false;

    if (fields_flag(fields, "is_fisheye", &fisheye) < 0 || fields_lens_models(fields, &fisheye) < 0)
        return -1;

    const char *const *keys = fisheye ? fisheye_keys : pinhole_keys;
    size_t count = fisheye ? 4 : 5;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (fields_number(fields, keys[i], &values[i]) < 0)
            return -1;
        if (i >= count && values[i] != 0)
            return fail("found %g in \"%s\", expected 0 for a lens that is %s fisheye", values[i],
                        keys[i], fisheye ? "a" : "no");
    }
    if (fields_has(fields, "distortion_params"))
        return fail("found \"distortion_params\", expected \"k1\", \"k2\", \"p1\" and \"p2\"");
    if (fields_check_terms(fields, values, count) < 0)
        return -1;
    return camera_set_distortion(camera, values, count, fisheye);
}

static int read_pose(struct fields *fields, struct camera *camera)
{
    double m[16] = {[15] = 1};
    size_t count;

    if (fields_some_numbers(fields, "transform_matrix", m, COUNT_OF(m), &count) < 0)
        return -1;
    if (count != 12 && count != 16)
        return fail("found %zu numbers in \"transform_matrix\", expected 4 rows of 4", count);
    if (fabs(m[12]) + fabs(m[13]) + fabs(m[14]) + fabs(m[15] - 1) > 1e-4)
        return fail("found a \"transform_matrix\" whose last row is not 0, 0, 0, 1");

    const double to_world[] = {m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]};
    camera_set_placement(camera, to_world, (struct vector){{m[3], m[7], m[11]}});
    return 0;
}

static struct fields fields_of(const struct rig_file *file, size_t index)
{
    const json_t *root = rig_json(file);

    return (struct fields){&file->document, json_array_get(json_object_get(root, "frames"), index),
                           root};
}

static int read_frames(const struct rig_file *file, struct rig *rig)
{
    size_t count = json_array_size(json_object_get(rig_json(file), "frames"));
    struct words images[RIG_MAX_CAMERAS];

    if (count > RIG_MAX_CAMERAS)
        return fail("found %zu frames, expected one for each of at most %d cameras", count,
                    RIG_MAX_CAMERAS);
    for (size_t i = 0; i < count; i++) {
        struct fields fields = fields_of(file, i);
        const char *path = "";

        if (fields_text(&fields, "file_path", &path) < 0)
            return fields_blame(&fields, NULL);
        images[i] = (struct words){path, path + strlen(path)};
    }

    bool by_folder = shots_have_own_folders(images, count);
    for (size_t i = 0; i < count; i++) {
        struct fields fields = fields_of(file, i);
        struct phrase name = shots_name(images[i], by_folder);
        struct camera camera = {.pixels = PIXELS_STORED};

        if (!*name.text)
            name = rig_unnamed(rig);
        if (read_size(&fields, &camera) < 0 || read_focus(&fields, &camera) < 0 ||
            read_distortion(&fields, &camera) < 0 ||
            (!rig->lenses_only && read_pose(&fields, &camera) < 0) ||
            fields_add(&fields, rig, name.text, RIG_EVERY_FRAME, camera) < 0)
            return fields_blame(&fields, name.text);
    }
    return 0;
}

const struct rig_reader rig_reader_nerf = {"NeRF's transforms.json", recognises, read_frames};
