/* The YAML, XML and JSON of OpenCV's FileStorage, and ROS's camera_info. A rig may be spread over
 * several files, so their keys are collected first. */
#include <stdlib.h>
#include <string.h>

#include "base/natural_order.h"
#include "base/size.h"
#include "camera/opencv_reading.h"
#include "camera/side_files.h"

/* Tangential terms of real lenses stay far below this. A fisheye's k3 and k4 often do not. */
#define LARGEST_TANGENTIAL 0.02

enum {
    MOST_KEYS = 16 * RIG_MAX_CAMERAS
};

/* Whose key holds for a camera: its own, or else the one for all. */
static const char *owner(const struct opencv_reading *reading, enum opencv_role role,
                         const char *camera)
{
    return opencv_find(reading, role, camera, NULL) ? camera : NULL;
}

/* EasyMocap writes -1 for a size that it does not know. */
static int read_size(struct opencv_reading *reading, const char *name, struct camera *camera)
{
    struct opencv_numbers size;
    struct opencv_numbers height;
    const char *of_width = owner(reading, OPENCV_WIDTH, name);
    const char *of_size = of_width ? of_width : owner(reading, OPENCV_SIZE, name);

    if (opencv_read_numbers(reading, OPENCV_SIZE, of_size, &size) < 0)
        return -1;
    if (size.count == 0) {
        if (opencv_read_numbers(reading, OPENCV_WIDTH, of_width, &size) < 0 ||
            opencv_read_numbers(reading, OPENCV_HEIGHT, of_width, &height) < 0)
            return -1;
        size.at[1] = height.at[0];
    }
    if (size.at[0] > 0 || size.at[1] > 0)
        return camera_set_size(camera, size.at[0], size.at[1]);
    camera_leave_size_open(camera);
    return 0;
}

/* Returns 1 if a key says which model it is. */
static int read_model(struct opencv_reading *reading, const char *name, bool *fisheye)
{
    const struct opencv_key *flag =
        opencv_find(reading, OPENCV_FISHEYE, owner(reading, OPENCV_FISHEYE, name), NULL);
    const char *of_model = owner(reading, OPENCV_MODEL, name);
    int is_stated = flag != NULL;

    if (flag) {
        struct fields fields = opencv_fields(reading->last = flag);

        if (fields_flag(&fields, flag->text, fisheye) < 0)
            return -1;
    }
    for (const struct opencv_key *key = NULL;
         (key = opencv_find(reading, OPENCV_MODEL, of_model, key));) {
        struct fields fields = opencv_fields(reading->last = key);

        if (fields_lens_model(&fields, key->text, fisheye) < 0)
            return -1;
        is_stated |= *fisheye || strcmp(key->text, "model") != 0; /* which may be a make */
    }
    return is_stated;
}

/* OpenCV's fisheye calibration gives 4 coefficients, and its other one 5 or more. */
static int doubt_model(const char *name, const struct opencv_numbers *terms)
{
    static const char advice[] = "add the key fisheye, with 1 or 0";
    const double *k = terms->at;

    if (terms->count != 4 || (k[0] == 0 && k[1] == 0 && k[2] == 0 && k[3] == 0))
        return 0;
    if (fmax(fabs(k[2]), fabs(k[3])) > LARGEST_TANGENTIAL)
        return fail("found 4 distortion coefficients that seem to be a fisheye's: %s", advice);
    warning("camera %s: its 4 distortion coefficients are read as k1, k2, p1, p2, but may be a "
            "fisheye's: %s",
            name, advice);
    return 0;
}

static int read_lens(struct opencv_reading *reading, size_t index, struct camera *camera)
{
    const char *name = reading->names[index];
    struct opencv_numbers numbers;
    bool fisheye = false;
    int is_stated = read_model(reading, name, &fisheye);

    if (is_stated < 0 || opencv_read_numbers(reading, OPENCV_MATRIX, name, &numbers) < 0 ||
        camera_set_matrix(camera, numbers.at) < 0 || read_size(reading, name, camera) < 0 ||
        opencv_read_numbers(reading, OPENCV_DISTORTION, owner(reading, OPENCV_DISTORTION, name),
                            &numbers) < 0 ||
        (!is_stated && doubt_model(name, &numbers) < 0))
        return -1;
    memcpy(reading->terms[index], numbers.at, sizeof numbers.at);
    return camera_set_distortion(camera, numbers.at, numbers.count, fisheye);
}

/* The R and T of a stereo pair go from its first camera to its second. */
static int order_pair(struct opencv_reading *reading)
{
    const char *a = reading->names[0];
    const char *b = reading->names[1];
    bool by_side = (strcasestr(a, "left") && strcasestr(b, "right")) ||
                   (strcasestr(a, "right") && strcasestr(b, "left"));

    if (!by_side && !(strpbrk(a, "0123456789") && strpbrk(b, "0123456789")))
        return fail("found one pose for the cameras %s and %s, which does not say which is the "
                    "first: call them 1 and 2, or left and right",
                    a, b);
    if (by_side ? !strcasestr(a, "left") : natural_compare(a, b) > 0) {
        reading->names[0] = b;
        reading->names[1] = a;
    }
    return 0;
}

/* Among cameras with distortion, a matrix with neither that nor a place is one for undistorted
 * images, such as new_camera_matrix. */
static int list_cameras(struct opencv_reading *reading)
{
    for (size_t i = 0; i < reading->key_count; i++) {
        const struct opencv_key *key = &reading->keys[i];

        reading->any_distorts |= key->role == OPENCV_DISTORTION &&
                                 opencv_find(reading, OPENCV_MATRIX, key->camera.text, NULL);
    }
    for (size_t i = 0; i < reading->key_count; i++) {
        const char *name = reading->keys[i].camera.text;

        if (reading->keys[i].role != OPENCV_MATRIX || opencv_is_camera(reading, name) ||
            (reading->any_distorts && !opencv_find(reading, OPENCV_DISTORTION, name, NULL) &&
             !opencv_has_pose(reading, name)))
            continue;
        if (reading->count == RIG_MAX_CAMERAS)
            return fail("found more than %d cameras", RIG_MAX_CAMERAS);
        reading->names[reading->count++] = name;
    }
    if (reading->count == 0)
        return fail("found poses but no camera matrix, such as M1, K_01 or camera_matrix: if other "
                    "files have them, give the folder");
    return 0;
}

static int blame(const struct opencv_reading *reading, const char *camera)
{
    const struct fields fields = opencv_fields(reading->last);

    fields_blame(&fields, camera);
    return fail_at("%s", reading->last->file->path);
}

/* Where no key for distortion is known, a list of its length is likely to be that. */
static int check_unknown_lists(struct fields *fields)
{
    json_t *table = (json_t *)fields->entry; /* Jansson's iterators change nothing */
    const char *key;
    json_t *value;

    json_object_foreach (table, key, value) {
        size_t count = fields_count(value);

        fields->last = value;
        if (json_object_get(value, "data") && (count == 5 || count == 8 || count == 14))
            return fail("found %zu numbers in \"%s\" and no distortion: if they are that, call "
                        "them dist, or D1 and D2",
                        count, key);
    }
    return 0;
}

static int check_terms(const struct opencv_reading *reading)
{
    for (size_t i = 0; i < reading->key_count; i++) {
        const struct opencv_key *key = &reading->keys[i];
        struct fields fields = opencv_fields(key);

        if (i > 0 && key->table == key[-1].table)
            continue;
        if (fields_check_terms(&fields, (const double *)reading->terms,
                               reading->count * CAMERA_MOST_COEFFICIENTS) < 0 ||
            (!reading->any_distorts && check_unknown_lists(&fields) < 0)) {
            fields_blame(&fields, NULL);
            return fail_at("%s", key->file->path);
        }
    }
    return 0;
}

static int read_cameras(struct opencv_reading *reading, struct rig *rig)
{
    struct opencv_key *keys = (void *)reading->storage.data;

    reading->keys = keys;
    reading->key_count = reading->storage.size / sizeof *keys;
    if (list_cameras(reading) < 0)
        return -1;
    for (size_t i = 0; i < reading->key_count; i++)
        keys[i].may_be_common &= !opencv_is_camera(reading, keys[i].camera.text);
    if (opencv_is_stereo(reading) && order_pair(reading) < 0)
        return -1;
    for (size_t i = 0; i < reading->count; i++) {
        const struct phrase unnamed = rig_unnamed(rig);
        const char *name = *reading->names[i] ? reading->names[i] : unnamed.text;
        struct camera camera = {0};

        if (read_lens(reading, i, &camera) < 0 ||
            (!rig->lenses_only && opencv_read_pose(reading, i, &camera) < 0) ||
            rig_add(rig, name, RIG_EVERY_FRAME, camera) < 0)
            return blame(reading, name);
    }
    return check_terms(reading);
}

static int collect(void *context, const struct opencv_key *key)
{
    struct buffer *keys = context;

    if (keys->size / sizeof *key == MOST_KEYS)
        return fail("found more than %d keys about cameras", MOST_KEYS);
    return buffer_append(keys, key, sizeof *key);
}

int opencv_read_files(const struct rig_file *files, size_t count, struct rig *rig)
{
    struct opencv_reading *reading = allocate(1, sizeof *reading);
    int status = 0;

    if (!reading)
        return -1;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = opencv_visit_keys(&files[i], collect, &reading->storage);
    if (status == 0)
        status = read_cameras(reading, rig);
    buffer_free(&reading->storage);
    free(reading);
    return status;
}

/* A projection by name, which is another format, has 12 numbers. */
static int is_telling(void *context, const struct opencv_key *key)
{
    (void)context;
    return key->role == OPENCV_MATRIX ||
           (key->role == OPENCV_TRANSLATION && fields_count(opencv_fields(key).last) == 3);
}

static bool recognises(const struct rig_file *file)
{
    return opencv_visit_keys(file, is_telling, NULL) != 0;
}

static int read_with_counterpart(const struct rig_file *file, struct rig *rig)
{
    const struct phrase name = side_counterpart(file->path);
    struct rig_file other = {.encoding = file->encoding};
    int status = -1;

    if (!rig_file_is_beside(file->path, name.text))
        return opencv_read_files(file, 1, rig);
    if (rig_file_locate_beside(&other, file->path, name.text) == 0 && rig_file_read(&other) == 0 &&
        rig_file_decode(&other) == 0 && rig_file_parse(&other) == 0) {
        bool is_first = natural_compare(file->path, other.path) < 0; /* as in their folder */
        const struct rig_file both[] = {is_first ? *file : other, is_first ? other : *file};

        status = opencv_read_files(both, COUNT_OF(both), rig);
    }
    rig_file_free(&other);
    return status;
}

const struct rig_reader rig_reader_opencv = {"OpenCV's YAML, XML or JSON with camera matrices",
                                             recognises, read_with_counterpart};
