/* The TOML of anipose, and of Pose2Sim and Caliscope, which follow it. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "camera/rotation.h"
#include "camera/timing.h"

/* It sets a translation, or some line is a table's header. */
static bool recognises(const struct rig_file *file)
{
    if (rig_json(file))
        return false;
    if (strstr(file->text, "translation =") || strstr(file->text, "translation="))
        return true;
    for (const char *at = file->text; *at; at += strcspn(at, "\n")) {
        at += strspn(at, " \t\n");

        size_t opening = *at == '[' ? strspn(at, "[ \t\"'") : 0;
        if (opening > 0 && isalpha((unsigned char)at[opening]))
            return true;
    }
    return false;
}

/* Pose2Sim has no size for some sources, and writes twice the principal point instead. */
static int read_size(struct fields *fields, struct camera *camera)
{
    const double *center = camera->lens.center;
    double size[2];

    if (fields_numbers(fields, "size", size, 2) < 0)
        return -1;
    camera->size_unknown = (size[0] != floor(size[0]) || size[1] != floor(size[1])) &&
                           fabs(size[0] - 2 * center[0]) + fabs(size[1] - 2 * center[1]) < 1e-3;
    return camera_set_size(camera, round(size[0]), round(size[1]));
}

static int read_lens(struct fields *fields, struct camera *camera)
{
    double values[CAMERA_MOST_COEFFICIENTS];
    size_t count;
    bool fisheye = false;

    if (fields_numbers(fields, "matrix", values, 9) < 0 || camera_set_matrix(camera, values) < 0 ||
        read_size(fields, camera) < 0 || fields_lens_models(fields, &fisheye) < 0 ||
        fields_flag(fields, "fisheye", &fisheye) < 0 ||
        fields_check_distortion(fields, "distortions") < 0 ||
        fields_some_numbers(fields, "distortions", values, COUNT_OF(values), &count) < 0 ||
        camera_set_distortion(camera, values, count, fisheye) < 0)
        return -1;
    return fields_check_terms(fields, values, count);
}

static int read_pose(struct fields *fields, struct camera *camera)
{
    double given[9];
    double rotation[9];
    double translation[3];
    size_t count;

    if (fields_some_numbers(fields, "rotation", given, COUNT_OF(given), &count) < 0)
        return -1;
    if (count == 0)
        return fail("found no \"rotation\", expected a vector of 3 numbers or a matrix of 9");
    if (count != 3 && count != 9)
        return fail("found %zu numbers in \"rotation\", expected 3 or 9", count);
    if (count == 3)
        rotation_from_vector(given, rotation);
    if (fields_numbers(fields, "translation", translation, 3) < 0)
        return -1;
    camera_set_extrinsics(camera, count == 3 ? rotation : given, translation);
    return 0;
}

/* Caliscope gives no names, but calls its videos after these numbers. */
static struct phrase name_of(const json_t *table, const char *key)
{
    static const char *const numbered[][2] = {{"name", ""}, {"cam_id", "cam_"}, {"port", "port_"}};
    const char *given = json_string_value(json_object_get(table, "name"));
    struct phrase name;

    snprintf(name.text, sizeof name.text, "%s", given && *given ? given : key);
    for (size_t i = 0; !given && i < COUNT_OF(numbered); i++) {
        const json_t *number = json_object_get(table, numbered[i][0]);

        if (json_is_number(number)) {
            snprintf(name.text, sizeof name.text, "%s%.15g", numbered[i][1],
                     json_number_value(number));
            break;
        }
    }
    return name;
}

/* How Caliscope writes what it has not found yet. */
static bool is_unset(const json_t *table, const char *key)
{
    const char *text = json_string_value(json_object_get(table, key));

    return text && strcmp(text, "null") == 0;
}

static int read_size_alone(struct fields *fields, struct camera *camera)
{
    if (fields_check_no_lens(fields, "matrix") < 0 || read_size(fields, camera) < 0)
        return -1;
    return fields_flag(fields, "fisheye", &camera->lens.fisheye);
}

static int read_camera(const struct document *document, const json_t *table, const char *key,
                       struct rig *rig)
{
    struct fields fields = {document, table};
    struct phrase name = name_of(table, key);
    struct camera camera = {0};
    bool ignored = false;

    if (fields_flag(&fields, "ignore", &ignored) < 0)
        return fields_blame(&fields, name.text);
    if (ignored ||
        (!rig->lenses_only && is_unset(table, "rotation") && is_unset(table, "translation"))) {
        warning("camera %s is left out: its calibration %s", name.text,
                ignored ? "says to ignore it" : "has no pose");
        return 0;
    }

    bool has_matrix = fields_has(&fields, "matrix") && !is_unset(table, "matrix");
    if ((has_matrix || !rig->lenses_only ? read_lens : read_size_alone)(&fields, &camera) < 0 ||
        (!rig->lenses_only && read_pose(&fields, &camera) < 0) ||
        timing_read(&fields, &camera.timing) < 0 ||
        fields_add(&fields, rig, name.text, RIG_EVERY_FRAME, camera) < 0)
        return fields_blame(&fields, name.text);
    return 0;
}

/* Other tables hold settings, or the pose of one camera as another sees it. */
static bool is_camera(const json_t *table, const char *key)
{
    bool numbered = strncmp(key, "cam_", strlen("cam_")) == 0 && isdigit((unsigned char)key[4]);

    return json_is_object(table) &&
           (numbered || json_object_get(table, "matrix") || json_object_get(table, "distortions"));
}

static int read_group(const struct document *document, json_t *group, struct rig *rig)
{
    bool is_root = group == document->root;
    struct phrase place;
    const char *key;
    json_t *table;
    size_t index;

    json_object_foreach (group, key, table) {
        bool listed = !is_root && json_is_object(table);

        if ((listed || is_camera(table, key)) && read_camera(document, table, key, rig) < 0)
            return -1;
    }
    json_array_foreach (group, index, table) {
        snprintf(place.text, sizeof place.text, "cam_%zu", index);
        if (json_is_object(table) && read_camera(document, table, place.text, rig) < 0)
            return -1;
    }
    return 0;
}

static int read_cameras(const struct rig_file *file, struct rig *rig)
{
    struct document document = {0};
    int status = document_parse_toml(&document, file->text, file->size);

    if (status == 0)
        status = read_group(&document, document.root, rig);
    if (status == 0)
        status = read_group(&document, json_object_get(document.root, "cameras"), rig);
    if (status == 0 && rig->count == 0)
        status = fail("found TOML with no camera, expected tables such as [cam_0] with a matrix, a "
                      "rotation and a translation");
    document_free(&document);
    return status;
}

const struct rig_reader rig_reader_anipose = {"the TOML of anipose, Pose2Sim or Caliscope",
                                              recognises, read_cameras};
