/* The four ways in which OpenCV's files place cameras: see tensorutils-cameras(7). */
#include <stdio.h>

#include "camera/opencv_reading.h"

bool opencv_has_pose(const struct opencv_reading *reading, const char *camera)
{
    return opencv_find(reading, OPENCV_ROTATION, camera, NULL) &&
           opencv_find(reading, OPENCV_TRANSLATION, camera, NULL);
}

static int read_extrinsics(struct opencv_reading *reading, const char *name, struct camera *camera)
{
    struct opencv_numbers rotation;
    struct opencv_numbers translation;

    if (opencv_read_numbers(reading, OPENCV_TRANSLATION, name, &translation) < 0 ||
        opencv_read_numbers(reading, OPENCV_ROTATION, name, &rotation) < 0)
        return -1;
    camera_set_extrinsics(camera, rotation.at, translation.at);
    return 0;
}

/* The rectification turns the camera into the frame of the pair, and the projection's last column
 * holds the baseline. */
static int read_rectified(struct opencv_reading *reading, const char *name, struct camera *camera)
{
    bool is_named = opencv_find(reading, OPENCV_RECTIFICATION, name, NULL);
    struct opencv_numbers turn;
    struct opencv_numbers projection;

    if (opencv_read_numbers(reading, OPENCV_PROJECTION, name, &projection) < 0 ||
        opencv_read_numbers(reading, is_named ? OPENCV_RECTIFICATION : OPENCV_ROTATION, name,
                            &turn) < 0)
        return -1;

    const double *p = projection.at;
    if (reading->count < 2 || turn.count == 0 || p[10] != 1 || p[8] != 0 || p[9] != 0 ||
        p[11] != 0) {
        reading->last = opencv_find(reading, OPENCV_MATRIX, name, NULL);
        return fail("found no pose, expected a rotation and a translation, such as R and T or rvec "
                    "and tvec: if other files have them, give the folder");
    }

    const struct vector shift = {{p[3] / p[0], p[7] / p[5], 0}};
    for (size_t row = 0; row < 3; row++) {
        for (size_t column = 0; column < 3; column++)
            camera->pose.rotation[row][column] = turn.at[3 * column + row];
        camera->pose.translation[row] = vector_dot(vector_of(camera->pose.rotation[row]), shift);
    }
    return 0;
}

/* R12 and T12 place camera 2 as camera 1 sees it. */
static struct phrase pair_name(const struct opencv_reading *reading, size_t index)
{
    struct phrase name;

    snprintf(name.text, sizeof name.text, "%s%s", reading->names[0], reading->names[index]);
    return name;
}

bool opencv_is_stereo(const struct opencv_reading *reading)
{
    return reading->count == 2 && opencv_has_pose(reading, NULL);
}

int opencv_read_pose(struct opencv_reading *reading, size_t index, struct camera *camera)
{
    const char *name = reading->names[index];
    bool by_pairs = reading->count > 1 && !opencv_is_camera(reading, pair_name(reading, 1).text) &&
                    opencv_has_pose(reading, pair_name(reading, 1).text);

    if (index == 0 && (opencv_is_stereo(reading) || by_pairs)) {
        camera->pose = (struct pose){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        return 0;
    }
    if (opencv_is_stereo(reading))
        return read_extrinsics(reading, NULL, camera);
    if (by_pairs && opencv_has_pose(reading, pair_name(reading, index).text))
        return read_extrinsics(reading, pair_name(reading, index).text, camera);
    if (!by_pairs && opencv_has_pose(reading, name))
        return read_extrinsics(reading, name, camera);
    return read_rectified(reading, name, camera);
}
