/* The keys of OpenCV's files, collected, and their values by camera. A camera of NULL stands for
 * the keys that hold for all. */
#ifndef CAMERA_OPENCV_READING_H
#define CAMERA_OPENCV_READING_H

#include "camera/fields.h"
#include "camera/opencv_keys.h"

struct opencv_reading {
    struct buffer storage; /* of the keys */
    const struct opencv_key *keys;
    size_t key_count;
    const char *names[RIG_MAX_CAMERAS];
    size_t count;
    double terms[RIG_MAX_CAMERAS][CAMERA_MOST_COEFFICIENTS];
    bool any_distorts;             /* some camera has a key for distortion */
    const struct opencv_key *last; /* to blame for an error */
};

struct opencv_numbers {
    double at[CAMERA_MOST_COEFFICIENTS];
    size_t count; /* 0 if there is no such key */
};

/* For reading a key's value, and for blaming it. */
struct fields opencv_fields(const struct opencv_key *key);

bool opencv_is_camera(const struct opencv_reading *reading, const char *name);

/* The first key after `after`, which may be NULL; or NULL. */
const struct opencv_key *opencv_find(const struct opencv_reading *reading, enum opencv_role role,
                                     const char *camera, const struct opencv_key *after);

/* A rotation comes as a matrix. Fails if two keys disagree. */
MUST_CHECK int opencv_read_numbers(struct opencv_reading *reading, enum opencv_role role,
                                   const char *camera, struct opencv_numbers *numbers);

/* The rest is in opencv_poses.c. */

bool opencv_has_pose(const struct opencv_reading *reading, const char *camera);

/* There are two cameras, and one pose that leads from the first to the second. */
bool opencv_is_stereo(const struct opencv_reading *reading);

MUST_CHECK int opencv_read_pose(struct opencv_reading *reading, size_t index,
                                struct camera *camera);

#endif
