/* Writes a rig as our JSON or as anipose's TOML: see tensorutils-cameras(7). */
#include <stdio.h>
#include <string.h>

#include "camera/rotation.h"
#include "camera/timing.h"

enum {
    USUAL_COEFFICIENTS = 5 /* the only number that every version of anipose takes for a pinhole */
};

/* Values are NULL if memory runs out, which json_pack passes on. */
static json_t *describe_numbers(const double *values, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(list, json_real(values[i])) < 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

/* Neither form can hold any other. */
static int check_camera(const struct rig *rig, size_t index)
{
    const struct camera *camera = rig_first(rig, index);
    const double(*r)[3] = camera->pose.rotation;

    if (vector_dot(vector_cross(vector_of(r[0]), vector_of(r[1])), vector_of(r[2])) < 0)
        return fail("camera %s: found a left-handed world, which cannot be written",
                    rig->members[index].name);
    if (camera->any_size || camera->center_from_bottom)
        return fail("camera %s: found no image size, expected one to write",
                    rig->members[index].name);
    return 0;
}

static json_t *describe_native(const char *name, const struct camera *camera)
{
    const struct lens *lens = &camera->lens;
    const double(*r)[3] = camera->pose.rotation;
    double terms[CAMERA_MOST_COEFFICIENTS];
    size_t count = camera_get_distortion(camera, terms);

    return json_pack("{ss si si s[fffffffff] so sb s[fffffffff] so so*}", "name", name, "width",
                     (int)camera->width, "height", (int)camera->height, "K", lens->focal[0],
                     lens->skew, lens->center[0], 0.0, lens->focal[1], lens->center[1], 0.0, 0.0,
                     1.0, "dist", describe_numbers(terms, count), "fisheye", lens->fisheye, "R",
                     r[0][0], r[0][1], r[0][2], r[1][0], r[1][1], r[1][2], r[2][0], r[2][1],
                     r[2][2], "t", describe_numbers(camera->pose.translation, 3), "clock",
                     camera_has_clock(camera) ? timing_describe(&camera->timing) : NULL);
}

/* A camera a line, which Jansson's own layouts cannot give. */
int rig_print_native(const struct rig *rig, struct buffer *text)
{
    for (size_t i = 0; i < rig->count; i++) {
        if (check_camera(rig, i) < 0)
            return -1;

        json_t *entry = describe_native(rig->members[i].name, rig_first(rig, i));
        bool printed = buffer_print(text, "%s", i == 0 ? "{\"cameras\": [\n" : ",\n") == 0 &&
                       json_append_text(text, entry, 0) == 0;

        json_decref(entry);
        if (!printed)
            return -1;
    }
    return buffer_print(text, "\n]}\n");
}

static json_t *describe_anipose(const char *name, const struct camera *camera)
{
    const struct lens *lens = &camera->lens;
    double terms[CAMERA_MOST_COEFFICIENTS];
    size_t count = camera_get_distortion(camera, terms);
    double matrix[9];
    double rotation[3];

    if (count == 8 && terms[5] == 0 && terms[6] == 0 && terms[7] == 0)
        count = USUAL_COEFFICIENTS;
    memcpy(matrix, camera->pose.rotation, sizeof matrix);
    rotation_to_vector(matrix, rotation);
    return json_pack("{ss s[ii] s[[fff][fff][fff]] so so so sb}", "name", name, "size",
                     (int)camera->width, (int)camera->height, "matrix", lens->focal[0], lens->skew,
                     lens->center[0], 0.0, lens->focal[1], lens->center[1], 0.0, 0.0, 1.0,
                     "distortions", describe_numbers(terms, count), "rotation",
                     describe_numbers(rotation, 3), "translation",
                     describe_numbers(camera->pose.translation, 3), "fisheye", lens->fisheye);
}

/* JSON's strings, numbers and lists are also TOML's. It releases the table. */
static int print_table(struct buffer *text, json_t *table)
{
    int status = table ? 0 : json_append_text(text, NULL, 0);
    const char *key;
    json_t *value;

    json_object_foreach (table, key, value) {
        if (status == 0 && (buffer_print(text, "%s = ", key) < 0 ||
                            json_append_text(text, value, 0) < 0 || buffer_print(text, "\n") < 0))
            status = -1;
    }
    json_decref(table);
    return status < 0 ? -1 : buffer_print(text, "\n");
}

/* anipose sorts the tables by name, as text. It and Pose2Sim take each table at the top level for a
 * camera, except "metadata", and ignore the keys that they do not know. */
int rig_print_anipose(const struct rig *rig, struct buffer *text)
{
    int digits = snprintf(NULL, 0, "%zu", rig->count - 1);

    for (size_t i = 0; i < rig->count; i++) {
        const struct camera *camera = rig_first(rig, i);

        if (check_camera(rig, i) < 0 || buffer_print(text, "[cam_%0*zu]\n", digits, i) < 0 ||
            print_table(text, describe_anipose(rig->members[i].name, camera)) < 0)
            return -1;
        if (camera_has_clock(camera) && (buffer_print(text, "[cam_%0*zu.clock]\n", digits, i) < 0 ||
                                         print_table(text, timing_describe(&camera->timing)) < 0))
            return -1;
    }
    return buffer_print(text, "[metadata]\nadjusted = false\n");
}
