#include "op/image_tracks/rig_cameras.h"

#include "op/rig_fit/camera_names.h"

static int fail_unknown_name(const struct camera_tracks *tracks, const struct rig *rig)
{
    struct buffer names = {0};
    int status = 0;

    for (size_t i = 0; status == 0 && i < rig->count; i++)
        status = buffer_print(&names, "%s%s", i > 0 ? ", " : "", rig->members[i].name);
    if (status == 0)
        error_set(ERROR_DATA,
                  "found points of the camera '%s', expected one of the rig's: %.900s; name each "
                  "source after its camera",
                  tracks->name, (const char *)names.data);
    buffer_free(&names);
    return -1;
}

static bool pair_by_number(const struct image_tracks *tracks, const struct rig *rig,
                           size_t *members)
{
    const char *names[RIG_MAX_CAMERAS];

    if (tracks->count != rig->count)
        return false;
    for (size_t i = 0; i < tracks->count; i++)
        names[i] = tracks->cameras[i].name;
    return camera_names_pair_by_number(rig, names, members);
}

int image_tracks_find_cameras(const struct image_tracks *tracks, const struct rig *rig,
                              size_t *members)
{
    bool is_used[RIG_MAX_CAMERAS] = {false};

    for (size_t i = 0; i < tracks->count; i++) {
        const struct camera_tracks *camera = &tracks->cameras[i];
        size_t index = rig_find(rig, camera->name);

        if (index == rig->count && camera->file_stem)
            index = rig_find(rig, camera->file_stem);
        if (index == rig->count)
            return pair_by_number(tracks, rig, members) ? 0 : fail_unknown_name(camera, rig);
        if (is_used[index])
            return fail("found the camera '%s' twice, expected one source for each camera",
                        rig->members[index].name);
        is_used[index] = true;
        members[i] = index;
    }
    return 0;
}

int image_tracks_fit_camera(struct camera *camera, const char *name, size_t width, size_t height)
{
    const struct framing framing = {width, height, {(double)width, (double)height}, .step = {1, 1}};
    struct phrase doubt;

    if (width == 0 && (camera->any_size || camera->center_from_bottom))
        return fail("found a calibration that depends on the size of the frames, which a table "
                    "does not give, expected one with a size");
    if (width == 0)
        return 0;
    if (camera_fit(camera, &framing, &doubt) < 0)
        return -1;
    if (*doubt.text)
        warning("camera %s: %s", name, doubt.text);
    return 0;
}
