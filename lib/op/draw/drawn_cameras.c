#include "op/draw/drawn_cameras.h"

#include <inttypes.h>
#include <string.h>

#include "io/rig_clock.h"
#include "op/peaks/moment.h"
#include "op/rig_fit/camera_names.h"
#include "op/voxel/framing.h"

static size_t find_name(const struct name_list *list, const char *name)
{
    size_t index = 0;

    while (index < list->count && strcmp(list->names[index], name) != 0)
        index++;
    return index;
}

int drawn_cameras_find(struct drawn_cameras *all, const char *name, size_t *index)
{
    *index = find_name(&all->names, name);
    if (*index < all->names.count)
        return 0;
    if (*index == RIG_MAX_CAMERAS)
        return fail("found more than %d cameras", RIG_MAX_CAMERAS);
    return name_list_add(&all->names, name, strlen(name));
}

static int pair_with_rig(struct drawn_cameras *all, size_t index)
{
    const struct rig *rig = all->rig;
    const char *const *names = (const char *const *)all->names.names;
    size_t members[RIG_MAX_CAMERAS] = {0};
    size_t named = 0;

    all->cameras[index].partner = rig_find(rig, names[index]);
    if (all->cameras[index].partner < rig->count)
        return 0;
    for (size_t i = 0; i < all->names.count; i++)
        named += rig_find(rig, names[i]) < rig->count;
    if (named > 0 || all->names.count != rig->count ||
        (rig->count > 1 && !camera_names_pair_by_number(rig, names, members)))
        return camera_names_refuse(rig, names, all->names.count, "vdraw");
    all->cameras[index].partner = members[index];
    return 0;
}

/* A camera that the table does not name may simply have seen nothing. */
static int pair_with_table(struct drawn_cameras *all, size_t index)
{
    if (points_name_cameras(all->points)) {
        all->cameras[index].partner =
            find_name(&all->points->table.cameras, all->names.names[index]);
        return 0;
    }
    if (all->names.count > 1 && all->points->rows.size > 0)
        return fail("found %zu cameras, expected one, as the table's pixels name none: it needs a "
                    "column 'camera' or 'z'",
                    all->names.count);
    return 0;
}

static int fit_camera(struct drawn_cameras *all, size_t index, int64_t frame,
                      const struct framing *framing, struct camera *camera)
{
    struct drawn_camera *drawn = &all->cameras[index];
    const struct camera *calibrated = rig_at(all->rig, drawn->partner, frame);
    const char *name = all->names.names[index];
    struct phrase doubt;

    if (!calibrated)
        return fail("camera %s: found no pose for frame %" PRId64, name, frame);
    *camera = *calibrated;
    if (camera_fit(camera, framing, &doubt) < 0)
        return fail_within("camera %s", name);
    if (*doubt.text && !drawn->warned_of_fit)
        warning("camera %s: %s", name, doubt.text);
    drawn->warned_of_fit |= *doubt.text != '\0';
    return 0;
}

/* The rate at which vmotion numbers the frames of a rig. */
static double common_rate(const struct rig *rig, double rate)
{
    for (size_t i = 0; i < rig->count; i++)
        rate = fmax(rate, rig_first(rig, i)->timing.frame_rate);
    return rate;
}

/* Asks for the rig's time in the middle of the calibrated frame. Returns 1 if that is so, and 0 if
 * vmotion has put all of the image at one instant of the rig. */
static int use_clock(const struct drawn_cameras *all, const char *name, const struct tags *tags,
                     struct points_query *query)
{
    size_t member = rig_find(all->clocks, name);

    if (member == all->clocks->count)
        return camera_names_refuse(all->clocks, &name, 1, "vdraw");

    const struct camera *camera = rig_first(all->clocks, member);
    const struct camera_timing *timing = &camera->timing;
    if (tags_has(tags, "clock"))
        return rig_clock_check_tag(camera, tags) < 0 ? fail_within("camera %s", name) : 0;

    struct frame_stamp stamp = frame_stamp_of(tags);
    if (rig_clock_rate(camera, &stamp) < 0)
        return fail_within("camera %s", name);
    query->time = stamp.periods / stamp.rate;
    if (!all->is_retimed)
        query->time = timing->offset + (1 + timing->drift) * query->time;
    query->period = (1 + timing->drift) / stamp.rate;
    query->frame = query->time * common_rate(all->clocks, stamp.rate);
    return 1;
}

/* A table of pixels has each camera's own times, unless it says otherwise. */
static int use_own_time(const struct drawn_cameras *all, const char *name, const struct tags *tags,
                        struct points_query *query)
{
    if (!all->is_retimed && !tags_has(tags, "clock"))
        return 0;
    if (use_clock(all, name, tags, query) < 0)
        return -1;

    const struct camera *camera = rig_first(all->clocks, rig_find(all->clocks, name));
    struct frame_stamp stamp = frame_stamp_of(tags);
    if (rig_clock_rate(camera, &stamp) < 0)
        return fail_within("camera %s", name);
    query->time = (query->time - camera->timing.offset) / (1 + camera->timing.drift);
    query->frame = query->time * stamp.rate;
    return 0;
}

/* Puts a query on the table's clock. Returns as use_clock does. */
static int match_clocks(const struct drawn_cameras *all, const char *name, const struct tags *tags,
                        struct points_query *query)
{
    bool on_common_clock = all->points->table.on_common_clock;

    if (all->clocks && (all->rig || on_common_clock))
        return use_clock(all, name, tags, query);
    if (all->clocks)
        return use_own_time(all, name, tags, query);
    if (on_common_clock && !all->is_retimed && !tags_has(tags, "clock"))
        return fail("found a table with the column 'common_clock', expected the --cameras or "
                    "--offset that vmotion was given");
    return 0;
}

/* Moves each object to where it was when the shutter reached it. */
static void follow_shutter(const struct camera *camera, double middle_offset, struct buffer *traces)
{
    struct trace *all = (void *)traces->data;

    for (size_t i = 0; i < traces->size / sizeof *all; i++) {
        double pixel[2];

        if (camera_project(camera, all[i].position, pixel))
            all[i].position = vector_step(all[i].position, all[i].velocity,
                                          camera_rig_time(camera, 0, pixel) - middle_offset);
    }
}

int drawn_cameras_draw(struct drawn_cameras *all, size_t index, struct bitmap *image)
{
    struct drawn_camera *drawn = &all->cameras[index];
    struct projection projection = {.framing = framing_of(&image->tags, &image->image)};
    struct frame_stamp stamp = frame_stamp_of(&image->tags);
    struct moment moment = moment_of(&image->tags, 0);
    struct camera camera = {0};

    if (!drawn->is_paired &&
        (all->rig ? pair_with_rig(all, index) : pair_with_table(all, index)) < 0)
        return -1;
    drawn->is_paired = true;
    if (all->rig) {
        if (fit_camera(all, index, stamp.number, &projection.framing, &camera) < 0)
            return -1;
        projection.camera = &camera;
    }

    struct points_query query = {moment.frame, moment.time, stamp.rate > 0 ? 1 / stamp.rate : NAN,
                                 all->rig ? 0 : drawn->partner, all->trail};
    int is_rolling = match_clocks(all, all->names.names[index], &image->tags, &query);
    if (is_rolling < 0 || points_find(all->points, &query, &all->traces) < 0)
        return -1;
    if (is_rolling && all->rig)
        follow_shutter(&camera, rig_first(all->rig, drawn->partner)->timing.offset, &all->traces);

    const struct canvas canvas = canvas_of(image);
    drawn->shown += markers_draw(&canvas, &projection, &all->traces);
    return 0;
}

void drawn_cameras_report(const struct drawn_cameras *all)
{
    if (all->points->rows.size == 0) {
        warning("the table has no position, so nothing is drawn");
        return;
    }
    for (size_t i = 0; i < all->names.count; i++) {
        const struct drawn_camera *drawn = &all->cameras[i];
        const char *name = all->names.names[i];

        if (!drawn->is_paired || drawn->shown > 0)
            continue;
        if (points_name_cameras(all->points) && drawn->partner == all->points->table.cameras.count)
            warning("camera %s: the table has no row for it, so nothing is drawn", name);
        else
            warning("camera %s: no row of the table lies within its images and its times, so "
                    "nothing is drawn",
                    name);
    }
}

void drawn_cameras_free(struct drawn_cameras *all)
{
    name_list_free(&all->names);
    buffer_free(&all->traces);
}
