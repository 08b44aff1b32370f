/* OpenCV prescribes no keys, but programs follow its samples: M1, camera_matrix, K_01,
 * leftDistCoeffs. This finds what each key of a file holds, and for which camera. */
#ifndef CAMERA_OPENCV_KEYS_H
#define CAMERA_OPENCV_KEYS_H

#include "camera/reader.h"

enum opencv_role {
    OPENCV_MATRIX,
    OPENCV_DISTORTION,
    OPENCV_ROTATION,
    OPENCV_TRANSLATION,
    OPENCV_RECTIFICATION,
    OPENCV_PROJECTION,
    OPENCV_SIZE,
    OPENCV_WIDTH,
    OPENCV_HEIGHT,
    OPENCV_MODEL,
    OPENCV_FISHEYE,
    OPENCV_ROLES
};

struct opencv_key {
    const struct rig_file *file;
    const json_t *table;
    const char *text;
    enum opencv_role role;

    /* The rest of the key; or if it has none, the name of its table or of its file. */
    struct phrase camera;

    /* Neither it nor a table names a camera, so it may be about all of them. */
    bool may_be_common;
};

/* Calls `visit` for each key that has a role, until that returns other than 0. Returns the same. */
int opencv_visit_keys(const struct rig_file *file,
                      int (*visit)(void *context, const struct opencv_key *key), void *context);

#endif
