#include "io/numbering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "camera/metadata.h"

static int set_label(struct tags *tags, const char *camera, int64_t frame)
{
    return tags_set_text(tags, "camera", camera) < 0 ? -1 : tags_set_integer(tags, "frame", frame);
}

static int fill_in(struct tags *tags, const char *camera, int64_t frame)
{
    if (!tags_has(tags, "camera") && tags_set_text(tags, "camera", camera) < 0)
        return -1;
    return tags_has(tags, "frame") ? 0 : tags_set_integer(tags, "frame", frame);
}

/* The frames of an animation keep their numbers within its file as pages. */
static int label_by_count(struct tags *tags, const char *camera, int64_t count)
{
    int64_t frame;

    if (tags_has(tags, "time") && !tags_has(tags, "page") &&
        tags_integers(tags, "frame", &frame, 1) && tags_set_integer(tags, "page", frame) < 0)
        return -1;
    return set_label(tags, camera, count);
}

static int label_as_listed(const struct numbering *numbering, struct tags *tags)
{
    struct frame_label label = numbering->listed[numbering->position.file];

    if (numbering->file_records > 0)
        return fail("found more than one image, expected one for each entry of the list");
    return set_label(tags, metadata_camera_name(label.camera).text, label.frame);
}

/* In nanoseconds; 0 if there is no rate. */
static int64_t frame_period(const struct tags *tags)
{
    int64_t rate[] = {0, 0};

    tags_integers(tags, "rate", rate, COUNT_OF(rate));
    if (rate[0] <= 0 || rate[1] <= 0)
        return 0;
    return llround(fmin(1e9 * (double)rate[1] / (double)rate[0], 0x1p62));
}

/* Sets *shift so that `value` lands `step` after `last`. Returns false on overflow. */
static bool shift_after(int64_t last, int64_t step, int64_t value, int64_t *shift)
{
    return !__builtin_sub_overflow(last, value, shift) &&
           !__builtin_add_overflow(*shift, step, shift);
}

static int fail_overflow(void)
{
    return fail("found frame numbers or times too large to continue from the last file's");
}

/* `gap` is the number of images that were skipped since the last record. */
static int continue_camera(struct numbering *numbering, int64_t gap, struct tags *tags)
{
    const char *camera = tags_text(tags, "camera");
    int64_t frame = numbering->file_records;
    int64_t time = 0;
    bool has_time = tags_integers(tags, "time", &time, 1);
    bool is_first = numbering->records == 0;
    bool renamed = !is_first && camera && strcmp(camera, numbering->file_camera) != 0;

    tags_integers(tags, "frame", &frame, 1);
    if (renamed && numbering->file_records > 0)
        return fail("found the cameras %s and %s, expected one to be named %s",
                    numbering->file_camera, camera, numbering->camera);

    /* A file of the same camera whose numbers go on rising keeps the shifts of the one before. */
    bool restarts = !is_first && numbering->file_records == 0 &&
                    (renamed || frame <= numbering->last_frame - numbering->frame_shift);
    if (is_first)
        numbering->frame_shift = gap;
    if (restarts &&
        !(shift_after(numbering->last_frame, 1 + gap, frame, &numbering->frame_shift) &&
          shift_after(numbering->last_time, frame_period(tags), time, &numbering->time_shift)))
        return fail_overflow();
    if (is_first || restarts) {
        free(numbering->file_camera);
        numbering->file_camera = duplicate(camera ? camera : "");
        if (!numbering->file_camera)
            return -1;
    }

    if (__builtin_add_overflow(frame, numbering->frame_shift, &numbering->last_frame) ||
        __builtin_add_overflow(time, numbering->time_shift, &numbering->last_time))
        return fail_overflow();
    if (has_time && tags_set_integer(tags, "time", numbering->last_time) < 0)
        return -1;
    return set_label(tags, numbering->camera, numbering->last_frame);
}

int numbering_apply(struct numbering *numbering, struct file_position position, struct tags *tags)
{
    int64_t count = numbering->records + position.skipped;
    int64_t gap = position.skipped - numbering->position.skipped;
    int status = 0;

    if (position.file != numbering->position.file)
        numbering->file_records = 0;
    numbering->position = position;
    switch (numbering->rule) {
    case NUMBERING_NONE:
        break;
    case NUMBERING_FILL_IN:
        status = fill_in(tags, numbering->camera, count);
        break;
    case NUMBERING_BY_COUNT:
        status = label_by_count(tags, numbering->camera, count);
        break;
    case NUMBERING_AS_LISTED:
        status = label_as_listed(numbering, tags);
        break;
    case NUMBERING_CONTINUE:
        status = continue_camera(numbering, gap, tags);
        break;
    }
    numbering->records++;
    numbering->file_records++;
    return status;
}

void numbering_free(struct numbering *numbering)
{
    free(numbering->file_camera);
}
