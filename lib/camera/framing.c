/* Fits a calibrated camera to images that were rotated upright, scaled or cropped. */
#include <stdio.h>

#include "camera/camera.h"

/* Whether one factor takes `size` to `whole`, but for the rounding of a side to an even number. */
static bool is_rescaled(const double size[2], const double whole[2])
{
    return fabs(whole[0] * size[1] - whole[1] * size[0]) <= fmax(size[0], size[1]);
}

static bool is_near(const double size[2], const double whole[2])
{
    return fabs(whole[0] - size[0]) <= size[0] / 100 && fabs(whole[1] - size[1]) <= size[1] / 100;
}

static bool is_central(const double point[2], const double whole[2])
{
    return fabs(point[0] / whole[0] - 0.5) < 0.125 && fabs(point[1] / whole[1] - 0.5) < 0.125;
}

static bool suits(const struct camera *camera, double width, double height)
{
    const double size[] = {(double)camera->width, (double)camera->height};
    const double whole[] = {width, height};

    if (camera->size_unknown)
        return is_central(camera->lens.center, whole);
    return camera->any_size || is_rescaled(size, whole) || is_near(size, whole);
}

/* Whether the calibration is of the pixels as they are stored, before they were rotated upright.
 * The shape of the image decides if it can, and else what the calibration's program does. */
static bool means_stored(const struct camera *camera, const struct framing *framing,
                         struct phrase *doubt)
{
    const int64_t *turn = framing->orientation;
    const double *whole = framing->whole;
    bool suits_upright = suits(camera, whole[0], whole[1]);

    if (!turn[ORIENTATION_REVERSES_X] && !turn[ORIENTATION_REVERSES_Y] &&
        !turn[ORIENTATION_TRANSPOSES])
        return false;
    if (turn[ORIENTATION_TRANSPOSES] && suits(camera, whole[1], whole[0]) != suits_upright)
        return !suits_upright;
    if (camera->pixels == PIXELS_STORED && !turn[ORIENTATION_OF_VIDEO])
        return true;
    if (camera->pixels != PIXELS_UPRIGHT)
        *doubt = (struct phrase){
            "found frames that their file says to rotate or mirror, and a calibration that may be "
            "of them before or after that: it is used for the upright frames. If that is wrong, "
            "remove the rotation from the file"};
    return false;
}

static void rotate_pair(double *x, double *y, double cosine, double sine)
{
    double turned = cosine * *x - sine * *y;

    *y = sine * *x + cosine * *y;
    *x = turned;
}

/* Swaps the image's axes. The camera is rolled about its axis until its matrix is upper triangular
 * again, and the terms of the lens that have a direction are rolled with it. */
static int transpose(struct camera *camera)
{
    struct lens *lens = &camera->lens;
    struct pose *pose = &camera->pose;
    const struct lens before = *lens;
    double length = hypot(lens->focal[0], lens->skew);
    double cosine = length > 0 ? lens->skew / length : 0; /* the focal length may be unknown */
    double sine = length > 0 ? lens->focal[0] / length : 1;
    double readout = camera->timing.readout[0];

    if (lens->tilt[0] != 0 || lens->tilt[1] != 0)
        return fail("found a calibration of a tilted sensor for the frames as they are stored, "
                    "which cannot follow their rotation: remove the rotation from the file");
    lens->focal[0] = -sine * before.focal[1];
    lens->skew = cosine * before.focal[1];
    lens->focal[1] = length;
    lens->center[0] = before.center[1];
    lens->center[1] = before.center[0];
    camera->timing.readout[0] = camera->timing.readout[1];
    camera->timing.readout[1] = readout;
    rotate_pair(&lens->tangential[1], &lens->tangential[0], cosine, sine);
    rotate_pair(&lens->prism[0], &lens->prism[2], cosine, sine);
    rotate_pair(&lens->prism[1], &lens->prism[3], cosine, sine);
    rotate_pair(&pose->translation[0], &pose->translation[1], cosine, sine);
    for (unsigned axis = 0; axis < 3; axis++)
        rotate_pair(&pose->rotation[0][axis], &pose->rotation[1][axis], cosine, sine);
    return 0;
}

/* Describes the same camera as if it were upside down, with both focal lengths negated. */
static void roll_half_turn(struct camera *camera)
{
    struct lens *lens = &camera->lens;

    lens->skew = -lens->skew;
    for (unsigned axis = 0; axis < 2; axis++) {
        lens->focal[axis] = -lens->focal[axis];
        lens->tangential[axis] = -lens->tangential[axis];
        lens->tilt[axis] = -lens->tilt[axis];
        lens->sensor[3 + axis] = -lens->sensor[3 + axis];
        camera->pose.translation[axis] = -camera->pose.translation[axis];
        for (unsigned column = 0; column < 3; column++)
            camera->pose.rotation[axis][column] = -camera->pose.rotation[axis][column];
    }
    for (unsigned i = 0; i < 4; i++)
        lens->prism[i] = -lens->prism[i];
}

/* A focal length is negative afterwards only if the image was mirrored. */
static int turn_upright(struct camera *camera, const int64_t *turn, const double stored[2])
{
    struct lens *lens = &camera->lens;

    for (unsigned axis = 0; axis < 2; axis++) {
        if (!turn[ORIENTATION_REVERSES_X + axis])
            continue;
        lens->center[axis] = stored[axis] - 1 - lens->center[axis];
        lens->focal[axis] = -lens->focal[axis];
        lens->skew *= axis == 0 ? -1 : 1;
        camera->timing.readout[axis] = -camera->timing.readout[axis];
    }
    if (turn[ORIENTATION_TRANSPOSES] && transpose(camera) < 0)
        return -1;
    if (lens->focal[1] < 0)
        roll_half_turn(camera);
    return 0;
}

static int refuse_size(const double size[2], const double whole[2])
{
    const double swapped[] = {size[1], size[0]};
    bool rotated = is_rescaled(swapped, whole) || is_near(swapped, whole);

    return fail("found frames of %.0fx%.0f, expected the calibration's %.0fx%.0f or a uniform "
                "rescale of it%s",
                whole[0], whole[1], size[0], size[1],
                rotated ? ": a rotation by 90 degrees is missing, so rotate the frames or "
                          "calibrate them as they are"
                        : "");
}

static void adopt_size(struct camera *camera, const double whole[2], struct phrase *doubt)
{
    double *center = camera->lens.center;

    if (!is_central(center, whole))
        snprintf(doubt->text, sizeof doubt->text,
                 "found frames of %.0fx%.0f, whose middle is far from the calibration's principal "
                 "point (%.0f, %.0f): it gives no size, so it must be for these frames",
                 whole[0], whole[1], center[0], center[1]);
    if (camera->center_from_bottom)
        center[1] = whole[1] - 1 - center[1];
}

static int rescale(struct camera *camera, const double whole[2], struct phrase *doubt)
{
    struct lens *lens = &camera->lens;
    double size[] = {(double)camera->width, (double)camera->height};

    if (camera->any_size) {
        lens->center[1] += (size[0] * whole[1] / whole[0] - size[1]) / 2;
        size[1] = size[0] * whole[1] / whole[0];
    } else if (is_near(size, whole) && whole[0] * size[1] != whole[1] * size[0]) {
        /* A few pixels more or fewer are an encoder's padding, which moves nothing. */
        snprintf(doubt->text, sizeof doubt->text,
                 "found frames of %.0fx%.0f and a calibration for %zux%zu, which is used as it is",
                 whole[0], whole[1], camera->width, camera->height);
        return 0;
    }
    if (!is_rescaled(size, whole))
        return refuse_size(size, whole);
    lens->skew *= whole[0] / size[0];
    for (unsigned axis = 0; axis < 2; axis++) {
        double zoom = whole[axis] / size[axis];

        lens->center[axis] = (lens->center[axis] + 0.5) * zoom + camera->center_shift - 0.5;
        lens->focal[axis] *= zoom;
    }
    return 0;
}

static bool is_sound(const struct framing *framing)
{
    for (unsigned axis = 0; axis < 2; axis++) {
        double step = fabs(framing->step[axis]);

        if (!camera_is_side(framing->whole[axis]) || !(step > 1e-9) ||
            !(step + fabs(framing->corner[axis]) <= CAMERA_LARGEST_NUMBER))
            return false;
    }
    return true;
}

/* A part of the frame is read in less time than the whole, and its middle at another instant. */
static void crop_readout(struct camera_timing *timing, const struct framing *framing)
{
    const double size[] = {(double)framing->width, (double)framing->height};

    for (unsigned axis = 0; axis < 2; axis++) {
        double share = framing->step[axis] * size[axis] / framing->whole[axis];
        double middle = framing->corner[axis] / framing->whole[axis] + share / 2;

        timing->offset += timing->readout[axis] * (middle - 0.5);
        timing->readout[axis] *= share;
    }
}

int camera_fit(struct camera *camera, const struct framing *framing, struct phrase *doubt)
{
    struct lens *lens = &camera->lens;

    *doubt->text = '\0';
    if (!is_sound(framing))
        return fail("found a view tag that describes no part of a frame");

    bool is_stored = means_stored(camera, framing, doubt);
    bool swaps = is_stored && framing->orientation[ORIENTATION_TRANSPOSES];
    const double whole[] = {framing->whole[swaps], framing->whole[!swaps]};
    if (camera->size_unknown)
        adopt_size(camera, whole, doubt);
    else if (rescale(camera, whole, doubt) < 0)
        return -1;
    if (is_stored && turn_upright(camera, framing->orientation, whole) < 0)
        return -1;

    lens->skew /= framing->step[0];
    for (unsigned axis = 0; axis < 2; axis++) {
        double step = framing->step[axis];

        lens->center[axis] = (lens->center[axis] + 0.5 - framing->corner[axis]) / step - 0.5;
        lens->focal[axis] /= step;
    }
    crop_readout(&camera->timing, framing);
    camera->width = framing->width;
    camera->height = framing->height;
    camera->any_size = camera->size_unknown = camera->center_from_bottom = false;
    camera->center_shift = 0;
    return 0;
}
