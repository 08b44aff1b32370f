#include "camera/opencv_reading.h"

#include <string.h>

#include "base/size.h"
#include "camera/rotation.h"

/* Two forms of one value, such as R_01 and Rot_01, may each be printed to three decimals. */
#define AGREEMENT 5e-3

struct fields opencv_fields(const struct opencv_key *key)
{
    return (struct fields){&key->file->document, key->table, NULL,
                           json_object_get(key->table, key->text)};
}

bool opencv_is_camera(const struct opencv_reading *reading, const char *name)
{
    for (size_t i = 0; i < reading->count; i++) {
        if (strcmp(reading->names[i], name) == 0)
            return true;
    }
    return false;
}

const struct opencv_key *opencv_find(const struct opencv_reading *reading, enum opencv_role role,
                                     const char *camera, const struct opencv_key *after)
{
    for (size_t i = after ? (size_t)(after - reading->keys) + 1 : 0; i < reading->key_count; i++) {
        const struct opencv_key *key = &reading->keys[i];

        if (key->role == role &&
            (camera ? strcmp(key->camera.text, camera) == 0 : key->may_be_common))
            return key;
    }
    return NULL;
}

static int read_key(const struct opencv_key *key, struct opencv_numbers *numbers)
{
    static const size_t counts[OPENCV_ROLES] = {
        [OPENCV_MATRIX] = 9,        [OPENCV_ROTATION] = 9,    [OPENCV_TRANSLATION] = 3,
        [OPENCV_RECTIFICATION] = 9, [OPENCV_PROJECTION] = 12, [OPENCV_SIZE] = 2,
        [OPENCV_WIDTH] = 1,         [OPENCV_HEIGHT] = 1};
    struct fields fields = opencv_fields(key);
    double vector[3];

    numbers->count = counts[key->role];
    if (key->role == OPENCV_DISTORTION)
        return fields_some_numbers(&fields, key->text, numbers->at, COUNT_OF(numbers->at),
                                   &numbers->count);
    if (key->role != OPENCV_ROTATION || fields_count(fields.last) != COUNT_OF(vector))
        return fields_numbers(&fields, key->text, numbers->at, numbers->count);
    if (fields_numbers(&fields, key->text, vector, COUNT_OF(vector)) < 0)
        return -1;
    rotation_from_vector(vector, numbers->at);
    return 0;
}

int opencv_read_numbers(struct opencv_reading *reading, enum opencv_role role, const char *camera,
                        struct opencv_numbers *numbers)
{
    const struct opencv_key *first = opencv_find(reading, role, camera, NULL);

    *numbers = (struct opencv_numbers){0};
    for (const struct opencv_key *key = first; key; key = opencv_find(reading, role, camera, key)) {
        struct opencv_numbers other = {0};

        reading->last = key;
        if (read_key(key, key == first ? numbers : &other) < 0)
            return -1;
        for (size_t i = 0; key != first && i < COUNT_OF(other.at); i++) {
            if (fabs(other.at[i] - numbers->at[i]) > AGREEMENT)
                return fail("found \"%s\", which differs from \"%s\" in %s: remove one", key->text,
                            first->text, first->file->path);
        }
    }
    return 0;
}
