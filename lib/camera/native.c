/* Our own rig file: see tensorutils-cameras(7). */
#include "base/size.h"
#include "camera/timing.h"

static int read_size(struct fields *fields, bool is_needed, struct camera *camera)
{
    double width;
    double height;

    if (!is_needed && !fields_has(fields, "width") && !fields_has(fields, "height"))
        return 0;
    if (fields_numbers(fields, "width", &width, 1) < 0 ||
        fields_numbers(fields, "height", &height, 1) < 0)
        return -1;
    return camera_set_size(camera, width, height);
}

static int read_focus(struct fields *fields, struct camera *camera)
{
    double values[9];
    bool has_matrix = fields_has(fields, "K");
    bool in_radians = fields_has(fields, "fov");
    int given = has_matrix + in_radians + fields_has(fields, "fov_degrees");

    fields->last = NULL;
    if (given != 1)
        return fail("found %d of \"K\", \"fov\" and \"fov_degrees\", expected one", given);
    if (has_matrix)
        return fields_numbers(fields, "K", values, 9) < 0 ? -1 : camera_set_matrix(camera, values);
    if (fields_numbers(fields, in_radians ? "fov" : "fov_degrees", values, 1) < 0)
        return -1;
    return camera_set_fov(camera, in_radians ? values[0] : values[0] * M_PI / 180);
}

static int read_distortion(struct fields *fields, struct camera *camera)
{
    bool fisheye = false;
    double values[CAMERA_MOST_COEFFICIENTS];
    size_t count;

    if (fields_check_distortion(fields, "dist") < 0 || fields_lens_models(fields, &fisheye) < 0 ||
        fields_flag(fields, "fisheye", &fisheye) < 0 ||
        fields_some_numbers(fields, "dist", values, COUNT_OF(values), &count) < 0 ||
        camera_set_distortion(camera, values, count, fisheye) < 0)
        return -1;
    return fields_check_terms(fields, values, count);
}

static int read_pose(struct fields *fields, struct camera *camera)
{
    bool placed = !fields_has(fields, "R") &&
                  (fields_has(fields, "position") || fields_has(fields, "rotation"));
    double rotation[9];
    struct vector offset;

    if (fields_numbers(fields, placed ? "rotation" : "R", rotation, 9) < 0 ||
        fields_numbers(fields, placed ? "position" : "t", offset.at, 3) < 0)
        return -1;
    if (placed)
        camera_set_placement(camera, rotation, offset);
    else
        camera_set_extrinsics(camera, rotation, offset.at);
    return 0;
}

static bool is_projection(const struct fields *fields)
{
    return fields_has(fields, "P") && !fields_has(fields, "K");
}

static int read_geometry(struct fields *fields, struct camera *camera)
{
    double matrix[12];

    if (read_size(fields, fields_has(fields, "K"), camera) < 0)
        return -1;
    if (!is_projection(fields))
        return read_focus(fields, camera) < 0 ? -1 : read_pose(fields, camera);
    if (fields_numbers(fields, "P", matrix, COUNT_OF(matrix)) < 0)
        return -1;
    return camera_set_projection(camera, matrix);
}

/* Either the size or the focal length may be unknown. */
static int read_lens_alone(struct fields *fields, struct camera *camera)
{
    bool has_focus =
        fields_has(fields, "K") || fields_has(fields, "fov") || fields_has(fields, "fov_degrees");

    if (is_projection(fields))
        return read_geometry(fields, camera);
    if (read_size(fields, !has_focus, camera) < 0 ||
        (has_focus ? read_focus(fields, camera) : fields_check_no_lens(fields, "K")) < 0)
        return -1;
    if (camera->width == 0)
        camera_leave_size_open(camera);
    return 0;
}

/* Programs that use OpenCV's keys may list their cameras too. */
static bool recognises(const struct rig_file *file)
{
    const json_t *entries = json_object_get(rig_json(file), "cameras");
    const json_t *first = json_array_get(entries, 0);

    return json_is_array(entries) &&
           (json_object_get(first, "K") || json_object_get(first, "P") ||
            !(json_object_get(first, "camera_matrix") || json_object_get(first, "cameraMatrix")));
}

static int read_cameras(const struct rig_file *file, struct rig *rig)
{
    const json_t *entries = json_object_get(rig_json(file), "cameras");

    for (size_t i = 0; i < json_array_size(entries); i++) {
        struct fields fields = {&file->document, json_array_get(entries, i)};
        const char *name = json_string_value(json_object_get(fields.entry, "name"));
        struct camera camera = {0};

        if (!name || !*name) {
            error_set(ERROR_DATA, "camera %zu of %zu: found no \"name\", expected a text", i + 1,
                      json_array_size(entries));
            return fields_blame(&fields, NULL);
        }
        if ((rig->lenses_only ? read_lens_alone : read_geometry)(&fields, &camera) < 0 ||
            read_distortion(&fields, &camera) < 0 || timing_read(&fields, &camera.timing) < 0 ||
            fields_add(&fields, rig, name, RIG_EVERY_FRAME, camera) < 0)
            return fields_blame(&fields, name);
    }
    return 0;
}

const struct rig_reader rig_reader_native = {"JSON with a list of \"cameras\"", recognises,
                                             read_cameras};
