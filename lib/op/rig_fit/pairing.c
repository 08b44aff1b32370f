#include "op/rig_fit/pairing.h"

#include <stdlib.h>

#include "op/rig_fit/assignment.h"
#include "op/rig_fit/camera_names.h"
#include "stream/spool.h"

/* A decision is tried once there are this many frames with motion, and again at twice as many. */
enum {
    FIRST_ATTEMPT = WINDOW_FRAMES / 4
};

struct pairing {
    struct frame_set *result;
    void (*note)(const char *text);
    bool is_decided;
    struct spill spill;
    struct buffer ranges;
    struct frame_set set;
    const char *names[RIG_MAX_CAMERAS];
    struct sample_window window;
    size_t next_attempt;
};

struct pairing *pairing_new(struct frame_set *set, void (*note)(const char *text))
{
    struct pairing *pairing = allocate(1, sizeof *pairing);

    if (!pairing)
        return NULL;
    pairing->result = set;
    pairing->note = note;
    pairing->set.rig = set->rig;
    pairing->set.host = set->host;
    pairing->next_attempt = FIRST_ATTEMPT;
    if (sample_window_init(&pairing->window, set->rig) == 0)
        return pairing;
    free(pairing);
    return NULL;
}

void pairing_free(struct pairing *pairing)
{
    if (!pairing)
        return;
    spill_free(&pairing->spill);
    buffer_free(&pairing->ranges);
    frame_set_free(&pairing->set);
    sample_window_free(&pairing->window);
    free(pairing);
}

static int decide(struct pairing *pairing, const size_t *members, const char *method)
{
    const struct rig *rig = pairing->set.rig;
    struct buffer line = {0};
    bool ok =
        frame_set_pair(pairing->result, pairing->names, members) == 0 &&
        buffer_print(&line, "no name matches the rig, so cameras pair by %s: ", method) == 0 &&
        camera_names_print(&line, rig, pairing->names, members, rig->count) == 0;

    if (ok)
        pairing->note((const char *)line.data);
    buffer_free(&line);
    pairing->is_decided = ok;
    return ok ? 0 : -1;
}

static int try_geometry(struct pairing *pairing)
{
    struct assignment best;

    sample_window_drop_still(&pairing->window);
    if (assignment_find(&best, &pairing->window) < 0)
        return -1;
    return best.is_clear ? decide(pairing, best.members, "geometry") : 0;
}

static int sample_frame(struct pairing *pairing)
{
    struct frame_set *set = &pairing->set;
    struct sample_window *window = &pairing->window;

    for (size_t i = 0; i < set->input_count; i++) {
        if (set->inputs[i].present && camera_input_find_patches(&set->inputs[i]) < 0)
            return -1;
        if (set->inputs[i].present)
            camera_input_sample(&set->inputs[i], window, i);
    }
    frame_set_skip(set);

    bool is_full = sample_window_end_frame(window, set->frame);
    if (window->frames < pairing->next_attempt)
        return 0;
    if (try_geometry(pairing) < 0)
        return -1;
    pairing->next_attempt = size_min(2 * pairing->next_attempt, WINDOW_FRAMES);
    if (is_full)
        sample_window_clear(window);
    return 0;
}

static int end_frame(struct pairing *pairing, bool is_last)
{
    const struct frame_set *set = &pairing->set;
    const struct rig *rig = set->rig;
    size_t members[RIG_MAX_CAMERAS];

    for (size_t i = 0; i < set->input_count; i++)
        pairing->names[i] = set->inputs[i].name;
    if (set->input_count > rig->count || (is_last && set->input_count < rig->count))
        return camera_names_refuse(rig, pairing->names, set->input_count, "vmotion");

    /* A camera that started late has yet to show its name. */
    if (set->input_count < rig->count) {
        frame_set_skip(&pairing->set);
        return 0;
    }
    if (camera_names_pair_by_number(rig, pairing->names, members))
        return decide(pairing, members, "their numbers");
    return rig->count <= ASSIGNMENT_MOST_CAMERAS
               ? sample_frame(pairing)
               : camera_names_refuse(rig, pairing->names, set->input_count, "vmotion");
}

int pairing_add(struct pairing *pairing, struct source *in)
{
    struct spill_range range;

    if (frame_set_is_past(&pairing->set, &in->record) && end_frame(pairing, false) < 0)
        return -1;
    if (spool_record(&pairing->spill, in, &range) < 0 ||
        buffer_append(&pairing->ranges, &range, sizeof range) < 0)
        return -1;

    struct source *copy = spool_open_record(&pairing->spill, range, pairing->spill.output.name);
    if (!copy)
        return -1;
    copy->in_shard = in->in_shard;

    int status = frame_set_add(&pairing->set, copy);
    source_free(copy);
    return status;
}

int pairing_finish(struct pairing *pairing)
{
    if (end_frame(pairing, true) < 0 || (!pairing->is_decided && try_geometry(pairing) < 0))
        return -1;
    if (pairing->is_decided)
        return 0;
    camera_names_refuse(pairing->set.rig, pairing->names, pairing->set.input_count, "vmotion");
    return fail_within("the motion does not tell which camera is which");
}

bool pairing_is_decided(const struct pairing *pairing)
{
    return pairing->is_decided;
}

int pairing_replay(struct pairing *pairing, int (*take)(void *context, struct source *in),
                   void *context)
{
    const struct spill_range *ranges = (const void *)pairing->ranges.data;
    int status = 0;

    for (size_t i = 0; status == 0 && i < pairing->ranges.size / sizeof *ranges; i++) {
        struct source *in =
            spool_open_record(&pairing->spill, ranges[i], pairing->spill.output.name);

        status = in ? take(context, in) : -1;
        source_free(in);
    }
    return status;
}
