#include "op/voxel/frame_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "op/motion/camera_name.h"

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

static void add_name(struct phrase *list, const char *name)
{
    static const char more[] = "...";
    size_t length = strlen(list->text);
    size_t room = sizeof list->text - length;

    if ((size_t)snprintf(list->text + length, room, "%s%s", length ? ", " : "", name) >= room)
        memcpy(list->text + sizeof list->text - sizeof more, more, sizeof more);
}

static int refuse_names(const struct frame_set *set, const char *newcomer)
{
    struct phrase strangers = {""};
    struct phrase members = {""};
    size_t count = 0;

    for (size_t i = 0; i <= set->input_count; i++) {
        const char *name = i < set->input_count ? set->inputs[i].name : newcomer;

        if (name && rig_find(set->rig, name) == set->rig->count) {
            add_name(&strangers, name);
            count++;
        }
    }
    for (size_t i = 0; i < set->rig->count; i++)
        add_name(&members, set->rig->members[i].name);
    return fail("found %zu camera%s that the rig does not name (%s), expected its %zu (%s): name "
                "them with vmotion --camera NAME=PATH",
                count, count == 1 ? "" : "s", strangers.text, set->rig->count, members.text);
}

static struct camera_input *add_input(struct frame_set *set, const char *name)
{
    size_t member = rig_find(set->rig, name);
    bool named = member < set->rig->count;
    bool others_named =
        set->input_count > 0 && rig_find(set->rig, set->inputs[0].name) < set->rig->count;

    if (set->by_order || set->input_count == RIG_MAX_CAMERAS ||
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

static void read_framing(const struct tags *tags, const struct image *image,
                         struct framing *framing)
{
    double view[] = {(double)image->width, (double)image->height, 0, 0, 1, 1};

    tags_reals(tags, "view", view, COUNT_OF(view));
    *framing = (struct framing){
        image->width, image->height, {view[0], view[1]}, {view[2], view[3]}, {view[4], view[5]}};
    tags_integers(tags, "orientation", framing->orientation, COUNT_OF(framing->orientation));
}

int frame_set_add(struct frame_set *set, struct source *in)
{
    struct phrase stem;
    const char *name = camera_name_of(&in->record.tags, &stem);
    size_t index = find_input(set, name);
    int64_t frame = frame_of(set, &in->record);
    struct image image;

    if (luma_describe(in, &image) < 0)
        return -1;
    if (in->in_shard && !tags_has(&in->record.tags, "frame"))
        return fail("found a shard of images without frame numbers, which cannot be matched");

    struct camera_input *input =
        index < set->input_count ? &set->inputs[index] : add_input(set, name);
    if (!input || check_order(set, input, frame) < 0 ||
        tags_copy(&input->tags, &in->record.tags) < 0 ||
        spans_read_image(&input->image, in, &image, set->host, &set->luma, &set->scratch) < 0)
        return -1;
    read_framing(&input->tags, &image, &input->framing);
    set->started = true;
    set->frame = frame;
    set->lead_in = in->record.lead_in;
    set->present++;
    input->present = true;
    input->images++;
    return 0;
}

/* The last number in a name, or -1. */
static int64_t number_in(const char *name)
{
    int64_t number = -1;

    while (*(name += strcspn(name, "0123456789"))) {
        number = strtoll(name, NULL, 10);
        name += strspn(name, "0123456789");
    }
    return number;
}

/* If both sides count alike, as cam02 and cam_02 do, but in another order, that is probably a
 * mistake.
 */
static void check_numbers(const struct frame_set *set)
{
    const struct rig *rig = set->rig;
    const struct camera_input *astray = NULL;
    size_t namesake = 0;

    for (const struct camera_input *input = set->inputs; input < set->inputs + set->input_count;
         input++) {
        int64_t number = number_in(input->name);
        size_t member = 0;

        while (member < rig->count && number_in(rig->members[member].name) != number)
            member++;
        if (number < 0 || member == rig->count)
            return;
        if (!astray && number != number_in(rig->members[input->member].name)) {
            astray = input;
            namesake = member;
        }
    }
    if (astray)
        warning("%s pairs with %s and not with %s: give the cameras in the rig's order, or name "
                "them with vmotion --camera NAME=PATH",
                astray->name, rig->members[astray->member].name, rig->members[namesake].name);
}

static int match_by_order(struct frame_set *set)
{
    struct buffer line = {0};
    int status = set->input_count == set->rig->count
                     ? buffer_print(&line, "no name matches the rig, so cameras pair by order:")
                     : refuse_names(set, NULL);

    for (size_t i = 0; status == 0 && i < set->input_count; i++) {
        set->inputs[i].member = i;
        status = buffer_print(&line, "%s %s is %s", i > 0 ? "," : "", set->inputs[i].name,
                              set->rig->members[i].name);
    }
    if (status == 0) {
        set->note((const char *)line.data);
        check_numbers(set);
    }
    set->by_order = true;
    buffer_free(&line);
    return status;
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

int frame_set_close(struct frame_set *set, const struct camera_input **inputs, size_t *count)
{
    if (set->inputs[0].member == set->rig->count && match_by_order(set) < 0)
        return -1;
    *count = 0;
    for (struct camera_input *input = set->inputs; input < set->inputs + set->input_count;
         input++) {
        size_t place = *count;

        if (!input->present)
            continue;
        if (fit_camera(set, input) < 0)
            return -1;
        for (; place > 0 && inputs[place - 1]->member > input->member; place--)
            inputs[place] = inputs[place - 1];
        inputs[place] = input;
        input->present = false;
        ++*count;
    }
    set->present = 0;
    return 0;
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
    }
    block_free(&set->luma.pixels);
    block_free(&set->scratch);
}
