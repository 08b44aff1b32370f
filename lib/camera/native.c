/* Our own rig file: see "The rig" in vvoxel(1). */
#include <string.h>

#include "base/size.h"
#include "camera/json_numbers.h"
#include "camera/rig.h"

enum {
    OPENCV_MOST_COEFFICIENTS = 14
};

static bool has(const json_t *entry, const char *key)
{
    return json_object_get(entry, key) != NULL;
}

static int read_size(const json_t *entry, struct camera *camera)
{
    double width;
    double height;

    if (!has(entry, "K") && !has(entry, "width") && !has(entry, "height"))
        return 0;
    if (json_numbers(entry, "width", &width, 1) < 0 ||
        json_numbers(entry, "height", &height, 1) < 0)
        return -1;
    return camera_set_size(camera, width, height);
}

static int read_focus(const json_t *entry, struct camera *camera)
{
    double values[9];
    int given = has(entry, "K") + has(entry, "fov") + has(entry, "fov_degrees");

    if (given != 1)
        return fail("found %d of \"K\", \"fov\" and \"fov_degrees\", expected one", given);
    if (has(entry, "K"))
        return json_numbers(entry, "K", values, 9) < 0 ? -1 : camera_set_matrix(camera, values);
    if (json_numbers(entry, has(entry, "fov") ? "fov" : "fov_degrees", values, 1) < 0)
        return -1;
    return camera_set_fov(camera, has(entry, "fov") ? values[0] : values[0] * M_PI / 180);
}

static int read_model(const json_t *entry, bool *fisheye)
{
    const json_t *flag = json_object_get(entry, "fisheye");
    const char *model = json_string_value(json_object_get(entry, "model"));

    if (flag && !json_is_boolean(flag))
        return fail("found something other than true or false in \"fisheye\"");
    *fisheye = json_is_true(flag) || (!flag && model && strcasestr(model, "fisheye"));
    return 0;
}

static int read_distortion(const json_t *entry, struct camera *camera)
{
    static const char *const lookalikes[] = {
        "D", "distortion", "distortions", "dist_coeffs", "distCoeffs", "distortion_coefficients"};
    double values[OPENCV_MOST_COEFFICIENTS];
    size_t count;
    bool fisheye;

    /* Other unknown keys are the user's notes, but to pass over these would bend every result. */
    for (size_t i = 0; i < COUNT_OF(lookalikes) && !has(entry, "dist"); i++) {
        if (has(entry, lookalikes[i]))
            return fail("found \"%s\", expected \"dist\"", lookalikes[i]);
    }
    if (read_model(entry, &fisheye) < 0 ||
        json_some_numbers(entry, "dist", values, COUNT_OF(values), &count) < 0)
        return -1;
    return camera_set_distortion(camera, values, count, fisheye);
}

static int read_pose(const json_t *entry, struct camera *camera)
{
    bool placed = !has(entry, "R") && (has(entry, "position") || has(entry, "rotation"));
    double rotation[9];
    struct vector offset;

    if (json_numbers(entry, placed ? "rotation" : "R", rotation, 9) < 0 ||
        json_numbers(entry, placed ? "position" : "t", offset.at, 3) < 0)
        return -1;
    if (placed)
        camera_set_placement(camera, rotation, offset);
    else
        camera_set_extrinsics(camera, rotation, offset.at);
    return 0;
}

static bool recognises(const struct rig_text *file)
{
    return json_is_array(json_object_get(file->json, "cameras"));
}

static int read_cameras(const struct rig_text *file, struct rig *rig)
{
    const json_t *entries = json_object_get(file->json, "cameras");

    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *name = json_string_value(json_object_get(entry, "name"));
        struct camera camera = {0};

        if (!name || !*name)
            return fail("camera %zu of %zu: found no \"name\", expected a text", i + 1,
                        json_array_size(entries));
        if (read_size(entry, &camera) < 0 || read_focus(entry, &camera) < 0 ||
            read_distortion(entry, &camera) < 0 || read_pose(entry, &camera) < 0 ||
            rig_add(rig, name, RIG_EVERY_FRAME, camera) < 0)
            return fail_within("camera %s", name);
    }
    return 0;
}

const struct rig_reader rig_reader_native = {"JSON with a list of \"cameras\"", recognises,
                                             read_cameras};

static json_t *describe(const char *name, const struct camera *camera)
{
    const struct lens *lens = &camera->lens;
    const double *k = lens->radial;
    const double(*r)[3] = camera->pose.rotation;
    const double *t = camera->pose.translation;
    json_t *dist = lens->fisheye ? json_pack("[ffff]", k[0], k[1], k[2], k[3])
                                 : json_pack("[ffffffff]", k[0], k[1], lens->tangential[0],
                                             lens->tangential[1], k[2], k[3], k[4], k[5]);

    return json_pack("{ss si si s[fffffffff] so sb s[fffffffff] s[fff]}", "name", name, "width",
                     (int)camera->width, "height", (int)camera->height, "K", lens->focal[0],
                     lens->skew, lens->center[0], 0.0, lens->focal[1], lens->center[1], 0.0, 0.0,
                     1.0, "dist", dist, "fisheye", lens->fisheye, "R", r[0][0], r[0][1], r[0][2],
                     r[1][0], r[1][1], r[1][2], r[2][0], r[2][1], r[2][2], "t", t[0], t[1], t[2]);
}

static int append_text(const char *text, size_t size, void *buffer)
{
    return buffer_append(buffer, text, size);
}

/* A camera a line, which Jansson's own layouts cannot give. */
int rig_print_native(const struct rig *rig, struct buffer *text)
{
    for (size_t i = 0; i < rig->count; i++) {
        json_t *entry = describe(rig->members[i].name, rig_first(rig, i));
        bool printed = entry &&
                       buffer_print(text, "%s", i == 0 ? "{\"cameras\": [\n" : ",\n") == 0 &&
                       json_dump_callback(entry, append_text, text, 0) == 0;

        json_decref(entry);
        if (!printed)
            return fail("cannot describe camera %s in JSON", rig->members[i].name);
    }
    return buffer_print(text, "\n]}\n");
}
