#include "op/image_tracks/footage_detections.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "camera/rig.h"
#include "op/motion/camera_name.h"
#include "op/motion/motion_camera.h"
#include "op/sighting/patch_noise.h"
#include "op/voxel/spans_read.h"

/* Lower than that of vpeaks, since a patch counts only if it is part of a smooth track. */
#define LEAST_CERTAINTY 0.5

/* An object shows whole if it moves clear of its place within half the background's window. So the
 * window is longer than vmotion's, as far as a camera's frames fit in this memory. */
#define WINDOW_MEMORY (128 * MIB)

enum {
    LEAST_WINDOW = 40, /* frames; below this, vmotion's own choice holds */
    MOST_WINDOW = 120,
    MOST_PATCHES = 128 /* of one frame, the heaviest: a ball is among them beside a dozen people */
};

struct camera_state {
    struct motion_camera *frames;
    int64_t last_number;
    double last_time; /* of its last motion image */
};

struct footage {
    struct detections *found;
    struct motion_work work;
    struct motion_image motion;
    struct spans pixels;
    struct patches patches;
    struct camera_state cameras[RIG_MAX_CAMERAS]; /* as in `found` */
};

/* An image, and where it lies in the frame that it was cut or scaled from: tsr(5)'s `view`. */
struct view {
    double size[2];
    double whole[2];
    double corner[2];
    double step[2];
};

static struct view view_of(const struct tags *tags, size_t width, size_t height)
{
    double view[] = {(double)width, (double)height, 0, 0, 1, 1};

    tags_reals(tags, "view", view, COUNT_OF(view));
    return (struct view){{(double)width, (double)height},
                         {view[0], view[1]},
                         {view[2], view[3]},
                         {view[4], view[5]}};
}

/* The centre of an object that is partly out of view is not its own, so that one is left out. */
static int add_patch(struct detected_camera *camera, const struct patch *patch,
                     const struct view *view, struct image_detection detection)
{
    double diameter = 2 * sqrt(patch->pixels / M_PI);
    double reach = fmin(patch->radius, diameter) - 0.5;

    for (unsigned axis = 0; axis < 2; axis++) {
        double center = patch->center[axis];

        if (center - reach <= 0 || center + reach >= view->size[axis] - 1)
            return 0;
        detection.point.pixel[axis] = (center + 0.5) * view->step[axis] + view->corner[axis] - 0.5;
    }
    detection.point.size = diameter * sqrt(fabs(view->step[0] * view->step[1]));
    return buffer_append(&camera->detections, &detection, sizeof detection);
}

/* For the motion image in `pixels`. As in vmotion, it is left out if its time does not rise. */
static int add_patches(struct footage *footage, size_t index, const struct tags *tags,
                       size_t height)
{
    const struct frame_stamp stamp = frame_stamp_of(tags);
    const struct view view = view_of(tags, footage->pixels.row_length, height);
    const struct image_detection moment = {
        {stamp.rate > 0 ? stamp.periods / stamp.rate : NAN}, (double)stamp.number, NAN};
    const struct buffer *lists[] = {&footage->patches.found, &footage->patches.fragments};
    struct camera_state *state = &footage->cameras[index];
    double level = 0;

    if (moment.point.time <= state->last_time)
        return 0;
    state->last_time = moment.point.time;
    if (patches_find(&footage->patches, &footage->pixels) < 0)
        return -1;
    tags_reals(tags, "noise", &level, 1);

    struct patch_noise noise = patch_noise_of(&footage->patches, level);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const struct patch *patches = (const void *)lists[list]->data;

        for (size_t i = 0; i < size_min(lists[list]->size / sizeof *patches, MOST_PATCHES); i++) {
            if (patch_certainty(&patches[i], noise) >= LEAST_CERTAINTY &&
                add_patch(&footage->found->cameras[index], &patches[i], &view, moment) < 0)
                return -1;
        }
    }
    return 0;
}

static int spans_from_motion(struct spans *spans, const struct motion_image *motion, enum isa isa)
{
    const struct run *runs = runs_table(&motion->runs);
    const unsigned char *values = motion->runs.values.data;
    enum dtype dtype = motion->record.dtype;

    spans_reset(spans, motion->record.shape.dims[1]);
    for (size_t i = 0; i < runs_count(&motion->runs); i++) {
        if (spans_add_elements(spans, runs[i].offset, values, runs[i].length, dtype, isa) < 0)
            return -1;
        values += runs[i].length * dtype_size(dtype);
    }
    return 0;
}

static int fetch_motion(struct footage *footage, size_t index)
{
    struct motion_camera *frames = footage->cameras[index].frames;
    const struct record *record = &footage->motion.record;
    enum isa isa = engine_host(footage->work.engine)->isa;

    while (motion_camera_is_ready(frames)) {
        if (motion_camera_fetch(frames, &footage->motion) < 0 ||
            spans_from_motion(&footage->pixels, &footage->motion, isa) < 0 ||
            add_patches(footage, index, &record->tags, record->shape.dims[0]) < 0)
            return -1;
    }
    return 0;
}

static int add_camera(struct footage *footage, const char *name, const struct tags *tags,
                      const struct image *image)
{
    const struct view view = view_of(tags, image->width, image->height);
    size_t index = footage->found->count;

    if (index == RIG_MAX_CAMERAS)
        return fail("found more than %d cameras", RIG_MAX_CAMERAS);
    if (!camera_is_side(view.whole[0]) || !camera_is_side(view.whole[1]))
        return fail("found a view of a frame of %gx%g, expected a size in pixels", view.whole[0],
                    view.whole[1]);

    struct detected_camera *added = detections_add_camera(footage->found, name);
    if (!added)
        return -1;
    added->camera.width = (size_t)view.whole[0];
    added->camera.height = (size_t)view.whole[1];
    added->camera.frame_rate = frame_stamp_of(tags).rate;

    size_t fitting = WINDOW_MEMORY / dtype_size(luma_dtype(image)) / image->width / image->height;
    footage->work.options.window = fitting > LEAST_WINDOW ? size_min(fitting, MOST_WINDOW) : 0;
    footage->cameras[index] =
        (struct camera_state){motion_camera_new(&footage->work, NULL), -1, -INFINITY};
    return footage->cameras[index].frames ? 0 : -1;
}

/* Frames without numbers are counted. */
static int number_frame(struct camera_state *state, const char *name, struct tags *tags)
{
    int64_t number = state->last_number + 1;

    tags_integers(tags, "frame", &number, 1);
    if (number <= state->last_number || (double)number >= CLOCK_LIMIT)
        return fail("camera %s: found frame %" PRId64 " after frame %" PRId64
                    ", expected one source for each camera, each with a name of its own",
                    name, number, state->last_number);
    state->last_number = number;
    return tags_set_integer(tags, "frame", number);
}

static int take_frame(struct footage *footage, struct source *in)
{
    const struct detections *found = footage->found;
    struct tags *tags = &in->record.tags;
    struct phrase stem;
    const char *name = camera_name_of(tags, &stem);
    struct image image;
    size_t index = 0;

    if (tags_has(tags, "clock"))
        return fail("found images on a rig's clock, expected each camera's own times: run vmotion "
                    "without --cameras");
    while (index < found->count && strcmp(found->cameras[index].camera.name, name) != 0)
        index++;
    if (luma_describe(in, &image) < 0 ||
        (index == found->count && add_camera(footage, name, tags, &image) < 0) ||
        number_frame(&footage->cameras[index], found->cameras[index].camera.name, tags) < 0)
        return -1;
    if (!in->record.sparse || image.pixfmt->planes > 1 || image.pixfmt->channels > 1)
        return motion_camera_take(footage->cameras[index].frames, in) < 0
                   ? -1
                   : fetch_motion(footage, index);
    if (spans_read(&footage->pixels, in, image.width, engine_host(footage->work.engine)->isa,
                   &footage->work.scratch) < 0)
        return -1;
    return add_patches(footage, index, tags, image.height);
}

static int read_frames(struct footage *footage, struct source *in)
{
    for (enum item item = ITEM_RECORD; item != ITEM_END;) {
        if (item != ITEM_RECORD)
            return fail("found shards, expected whole footage: use tgather first");
        if (take_frame(footage, in) < 0 || source_next(in, &item) < 0)
            return -1;
    }
    for (size_t i = 0; i < footage->found->count; i++) {
        motion_camera_end(footage->cameras[i].frames);
        if (fetch_motion(footage, i) < 0)
            return -1;
    }
    return 0;
}

int footage_detections_read(struct detections *found, struct source *in, unsigned threads)
{
    /* Decoding takes most of the time, so a GPU would not repay its start. */
    static const struct engine_options on_processor = {.backend = "cpu"};
    struct pool *pool = pool_new(threads);
    struct engine *engine = pool ? engine_new(&on_processor, pool) : NULL;
    struct footage *footage = engine ? allocate(1, sizeof *footage) : NULL;
    int status = -1;

    if (footage) {
        footage->found = found;
        footage->work = (struct motion_work){
            engine, {MOTION_CENTERED, MOTION_AUTO_THRESHOLD, .whole_bodies = true}};
        status = read_frames(footage, in);
        for (size_t i = 0; i < found->count; i++)
            motion_camera_free(footage->cameras[i].frames);
        motion_work_free(&footage->work);
        motion_image_free(&footage->motion);
        spans_free(&footage->pixels);
        patches_free(&footage->patches);
    }
    free(footage);
    engine_free(engine);
    pool_free(pool);
    return status;
}
