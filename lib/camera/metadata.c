#include "camera/metadata.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "camera/fields.h"
#include "camera/rotation.h"

enum {
    DEFAULT_FOV_DEGREES = 60
};

/* An index that is left out is 0. */
static int read_index(struct fields *fields, const char *key, int64_t *index)
{
    double number = 0;

    if (fields_number(fields, key, &number) < 0)
        return -1;
    if (number != floor(number) || fabs(number) > 0x1p53)
        return fail("found %g in \"%s\", expected a whole number", number, key);
    *index = (int64_t)number;
    return 0;
}

static int compare_images(const void *left, const void *right)
{
    const struct metadata_image *a = left;
    const struct metadata_image *b = right;

    if (a->camera != b->camera)
        return a->camera < b->camera ? -1 : 1;
    if (a->frame != b->frame)
        return a->frame < b->frame ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

int metadata_list(const struct document *document, struct buffer *images)
{
    size_t count = json_array_size(document->root);

    if (count == 0)
        return fail("found no list of images");
    if (buffer_prepare(images, count, sizeof(struct metadata_image)) < 0)
        return -1;

    struct metadata_image *all = (void *)images->data;
    for (size_t i = 0; i < count; i++) {
        struct fields fields = {document, json_array_get(document->root, i)};

        all[i] = (struct metadata_image){.entry = fields.entry, .place = i};
        if (read_index(&fields, "camera_index", &all[i].camera) < 0 ||
            read_index(&fields, "frame_index", &all[i].frame) < 0)
            return fields_blame(&fields, NULL);
    }
    qsort(all, count, sizeof *all, compare_images);
    for (size_t i = 1; i < count; i++) {
        if (all[i].camera == all[i - 1].camera && all[i].frame == all[i - 1].frame) {
            error_set(ERROR_DATA, "found frame %" PRId64 " of camera %" PRId64 " twice",
                      all[i].frame, all[i].camera);
            return document_blame(document, all[i].entry);
        }
    }
    return 0;
}

struct phrase metadata_camera_name(int64_t camera)
{
    struct phrase name;

    snprintf(name.text, sizeof name.text, "%" PRId64, camera);
    return name;
}

static bool recognises(const struct rig_file *file)
{
    const json_t *first = json_array_get(rig_json(file), 0);

    return json_object_get(first, "camera_position") || json_object_get(first, "camera_index") ||
           json_object_get(first, "image_file");
}

static int read_camera(struct fields *fields, struct camera *camera)
{
    double fov = DEFAULT_FOV_DEGREES;
    double angles[] = {0, 0, 0};
    double to_world[9];
    struct vector position;

    if (fields_numbers(fields, "camera_position", position.at, 3) < 0 ||
        fields_number(fields, "pitch", &angles[0]) < 0 ||
        fields_number(fields, "roll", &angles[1]) < 0 ||
        fields_number(fields, "yaw", &angles[2]) < 0 ||
        fields_number(fields, "fov_degrees", &fov) < 0 ||
        camera_set_fov(camera, fov * M_PI / 180) < 0 || fields_check_terms(fields, NULL, 0) < 0)
        return -1;
    /* Its axis goes through pixel (W/2, H/2), which is not quite the middle. */
    camera->center_shift = 0.5;
    camera->pixels = PIXELS_STORED;
    rotation_from_angles(angles, to_world);
    camera_set_placement(camera, to_world, position);
    return 0;
}

static int read_poses(const struct rig_file *file, struct rig *rig)
{
    struct buffer images = {0};
    int status = metadata_list(&file->document, &images);
    const struct metadata_image *all = (const void *)images.data;

    for (size_t i = 0; status == 0 && i < images.size / sizeof *all; i++) {
        struct fields fields = {&file->document, all[i].entry};
        struct phrase name = metadata_camera_name(all[i].camera);
        struct camera camera = {0};

        if (read_camera(&fields, &camera) < 0 ||
            fields_add(&fields, rig, name.text, all[i].frame, camera) < 0)
            status = fields_blame(&fields, name.text);
    }
    buffer_free(&images);
    return status;
}

const struct rig_reader rig_reader_metadata = {"Pixeltovoxelprojector's metadata.json", recognises,
                                               read_poses};
