#include "op/voxel/frame_set.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "op/motion/camera_name.h"
#include "op/rig_fit/camera_names.h"
#include "op/voxel/framing.h"

/* In frames, between images that count as simultaneous. */
#define MOST_TIME_GAP 0.25

int camera_input_find_patches(struct camera_input *input)
{
    input->noise = 0;
    tags_reals(&input->tags, "noise", &input->noise, 1);
    return patches_find(&input->patches, &input->image);
}

void camera_input_sample(const struct camera_input *input, struct sample_window *window,
                         size_t index)
{
    window->cameras[index].name = input->name;
    window->cameras[index].framing = input->framing;
    sample_window_add(window, index, &input->image, &input->patches, input->noise);
}

static size_t find_input(const struct frame_set *set, const char *name)
{
    size_t index = 0;

    while (index < set->input_count && strcmp(set->inputs[index].name, name) != 0)
        index++;
    return index;
}

/* An image without a number is the next of its camera. */
static int64_t frame_of(const struct frame_set *set, const struct record *record)
{
    struct phrase stem;
    size_t index = find_input(set, camera_name_of(&record->tags, &stem));
    int64_t frame = index < set->input_count ? (int64_t)set->inputs[index].images : 0;

    tags_integers(&record->tags, "frame", &frame, 1);
    return frame;
}

bool frame_set_is_past(const struct frame_set *set, const struct record *record)
{
    return set->present > 0 && frame_of(set, record) > set->frame;
}

static int refuse_names(const struct frame_set *set, const char *newcomer)
{
    const char *names[RIG_MAX_CAMERAS + 1];

    for (size_t i = 0; i < set->input_count; i++)
        names[i] = set->inputs[i].name;
    names[set->input_count] = newcomer;
    return camera_names_refuse(set->rig, names, set->input_count + 1, "vmotion");
}

static struct camera_input *add_input(struct frame_set *set, const char *name)
{
    size_t member = rig_find(set->rig, name);
    bool named = member < set->rig->count;
    bool others_named =
        set->input_count > 0 && rig_find(set->rig, set->inputs[0].name) < set->rig->count;

    if (set->is_paired || set->input_count == RIG_MAX_CAMERAS ||
        (set->input_count > 0 && named != others_named)) {
        refuse_names(set, name);
        return NULL;
    }

    struct camera_input *input = &set->inputs[set->input_count];
    input->name = duplicate(name);
    input->member = member;
    set->input_count += input->name != NULL;
    return input->name ? input : NULL;
}

bool frame_set_needs_pairing(const struct frame_set *set, const struct record *record)
{
    struct phrase stem;

    return set->input_count == 0 &&
           rig_find(set->rig, camera_name_of(&record->tags, &stem)) == set->rig->count;
}

int frame_set_pair(struct frame_set *set, const char *const *names, const size_t *members)
{
    for (size_t i = 0; i < set->rig->count; i++) {
        struct camera_input *input = add_input(set, names[i]);

        if (!input)
            return -1;
        input->member = members[i];
    }
    set->is_paired = true;
    return 0;
}

static int check_order(const struct frame_set *set, const struct camera_input *input, int64_t frame)
{
    if (set->started && frame < set->frame)
        return fail("camera %s: found frame %" PRId64 " after frame %" PRId64 ", expected frames "
                    "that do not go backwards: give all cameras to one vmotion",
                    input->name, frame, set->frame);
    if (set->started && frame == set->frame && (input->present || set->present == 0))
        return fail("camera %s: found frame %" PRId64 " twice, expected each camera's name once",
                    input->name, frame);
    return 0;
}

/* Does all but read the pixels. */
static struct camera_input *begin_image(struct frame_set *set, const struct record *record,
                                        const struct image *image)
{
    struct phrase stem;
    const char *name = camera_name_of(&record->tags, &stem);
    size_t index = find_input(set, name);
    int64_t frame = frame_of(set, record);
    struct camera_input *input =
        index < set->input_count ? &set->inputs[index] : add_input(set, name);

    if (!input || check_order(set, input, frame) < 0 || tags_copy(&input->tags, &record->tags) < 0)
        return NULL;
    input->framing = framing_of(&input->tags, image);
    set->started = true;
    set->frame = frame;
    set->lead_in = record->lead_in;
    set->present++;
    input->present = true;
    input->images++;
    return input;
}

int frame_set_add(struct frame_set *set, struct source *in)
{
    struct image image;

    if (luma_describe(in, &image) < 0)
        return -1;
    if (in->in_shard && !tags_has(&in->record.tags, "frame"))
        return fail("found a shard of images without frame numbers, which cannot be matched");

    struct camera_input *input = begin_image(set, &in->record, &image);
    if (!input)
        return -1;
    return spans_read_image(&input->image, in, &image, set->host, &set->luma, &set->scratch);
}

int frame_set_add_motion(struct frame_set *set, const struct motion_image *motion)
{
    const uint64_t *sides = motion->record.shape.dims;
    const struct image image = {pixfmt_packed(1), DTYPE_F32, sides[1], sides[0]};
    struct camera_input *input = begin_image(set, &motion->record, &image);
    const float *values = (const void *)motion->runs.values.data;

    if (!input)
        return -1;
    spans_reset(&input->image, image.width);
    for (size_t i = 0; i < runs_count(&motion->runs); i++) {
        const struct run run = runs_table(&motion->runs)[i];

        if (spans_add(&input->image, run.offset, values, run.length) < 0)
            return -1;
        values += run.length;
    }
    return 0;
}

static int fit_camera(struct frame_set *set, struct camera_input *input)
{
    const struct camera *calibrated = rig_at(set->rig, input->member, set->frame);
    struct phrase doubt;

    if (!calibrated)
        return fail("camera %s: found no pose for frame %" PRId64, input->name, set->frame);
    input->camera = *calibrated;
    if (camera_fit(&input->camera, &input->framing, &doubt) < 0)
        return fail_within("camera %s", input->name);
    if (*doubt.text && !set->warned_of_size[input->member])
        warning("camera %s: %s", input->name, doubt.text);
    set->warned_of_size[input->member] |= *doubt.text != '\0';
    return 0;
}

/* One vmotion gives all images of a frame one time, so these came from elsewhere. */
static void check_time(struct frame_set *set, const struct camera_input *a,
                       const struct camera_input *b)
{
    int64_t times[2];
    int64_t rate[2];

    if (set->warned_of_time || !tags_integers(&a->tags, "time", &times[0], 1) ||
        !tags_integers(&b->tags, "time", &times[1], 1) || !tags_integers(&a->tags, "rate", rate, 2))
        return;

    double seconds = fabs((double)times[0] - (double)times[1]) / 1e9;
    set->warned_of_time = seconds * (double)rate[0] > MOST_TIME_GAP * (double)rate[1];
    if (set->warned_of_time)
        warning("frame %" PRId64 ": the images of cameras %s and %s are %.3g s apart: give all "
                "cameras to one vmotion, which pairs them by time",
                set->frame, a->name, b->name, seconds);
}

int frame_set_close(struct frame_set *set, struct camera_input **inputs, size_t *count)
{
    *count = 0;
    for (struct camera_input *input = set->inputs; input < set->inputs + set->input_count;
         input++) {
        size_t place = *count;

        if (!input->present)
            continue;
        if (fit_camera(set, input) < 0)
            return -1;
        if (place > 0)
            check_time(set, inputs[0], input);
        for (; place > 0 && inputs[place - 1]->member > input->member; place--)
            inputs[place] = inputs[place - 1];
        inputs[place] = input;
        ++*count;
    }
    frame_set_skip(set);
    return 0;
}

void frame_set_skip(struct frame_set *set)
{
    for (size_t i = 0; i < set->input_count; i++)
        set->inputs[i].present = false;
    set->present = 0;
}

void frame_set_restart(struct frame_set *set)
{
    set->started = false;
}

void frame_set_free(struct frame_set *set)
{
    for (size_t i = 0; i < set->input_count; i++) {
        free(set->inputs[i].name);
        tags_free(&set->inputs[i].tags);
        spans_free(&set->inputs[i].image);
        patches_free(&set->inputs[i].patches);
    }
    block_free(&set->luma.pixels);
    block_free(&set->scratch);
}
