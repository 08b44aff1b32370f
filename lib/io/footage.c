#include "io/footage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/file_list.h"
#include "io/folder.h"
#include "io/operand.h"

/* One named camera. `inner` is its files in turn. */
struct named {
    struct source source;
    const char *name;
    char *file_camera; /* what the current file calls itself, if anything */
    int64_t frames;    /* given so far */
    int64_t skipped;   /* pictures before the last of those */
    int64_t last_frame;
    int64_t last_time;
    int64_t frame_shift;
    int64_t time_shift;
};

static char **strings(const struct buffer *list)
{
    return (void *)list->data;
}

static size_t named_count(const struct footage *footage)
{
    return footage->names.size / sizeof(char *);
}

int footage_add(struct footage *footage, const char *name, const char *path)
{
    char *copies[] = {duplicate(name), duplicate(path)};
    struct buffer *lists[] = {&footage->names, &footage->paths};
    size_t count = named_count(footage);
    size_t place = count;

    for (size_t i = 0; i < count; i++)
        place = strcmp(strings(&footage->names)[i], name) == 0 ? i + 1 : place;
    if (!copies[0] || !copies[1] || buffer_reserve(lists[0], (count + 1) * sizeof(char *)) < 0 ||
        buffer_reserve(lists[1], (count + 1) * sizeof(char *)) < 0) {
        free(copies[0]);
        free(copies[1]);
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        char **list = strings(lists[i]);

        memmove(list + place + 1, list + place, (count - place) * sizeof *list);
        list[place] = copies[i];
        lists[i]->size += sizeof *list;
    }
    return 0;
}

int footage_take_operands(struct footage *footage, char ***operands, size_t *count)
{
    if (named_count(footage) == 0)
        return 0;
    if (buffer_append(&footage->paths, *operands, *count * sizeof **operands) < 0)
        return -1;
    *operands = strings(&footage->paths);
    *count += named_count(footage);
    return 0;
}

static bool may_have_camera(const char *operand, const char *name)
{
    struct stat status;
    const struct format *format;

    if (strcmp(operand, "-") != 0 && stat(operand, &status) == 0 && S_ISDIR(status.st_mode))
        return strcmp(folder_name(operand).text, name) == 0;

    /* What is wrong with a file is reported when it is read. */
    struct input *input = operand_file_size(operand) > 0 ? input_open(operand) : NULL;
    bool is_video = input && format_detect(input, &format) == 0 && format->is_video;
    input_close(input);
    return !is_video || strcmp(path_stem(operand).text, name) == 0;
}

bool footage_lacks(const struct footage *footage, char *const *operands, size_t count,
                   const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (i < named_count(footage) ? strcmp(strings(&footage->names)[i], name) == 0
                                     : may_have_camera(operands[i], name))
            return false;
    }
    return count > 0;
}

/* A later file takes up one frame after the last ended. A skipped picture keeps its number. */
static int begin_file(struct named *named, const struct tags *tags, int64_t frame, int64_t time)
{
    const char *camera = tags_text(tags, "camera");
    int64_t rate[] = {0, 0};
    int64_t gap = files_skipped_frames(named->source.inner) - named->skipped;

    tags_integers(tags, "rate", rate, COUNT_OF(rate));
    double period = rate[0] > 0 && rate[1] > 0 ? 1e9 * (double)rate[1] / (double)rate[0] : 0;
    named->skipped += gap;
    if (named->frames == 0)
        named->frame_shift = gap;
    if (named->frames > 0 &&
        (__builtin_sub_overflow(named->last_frame, frame, &named->frame_shift) ||
         __builtin_add_overflow(named->frame_shift, 1 + gap, &named->frame_shift) ||
         __builtin_sub_overflow(named->last_time, time, &named->time_shift) ||
         __builtin_add_overflow(named->time_shift, llround(fmin(period, 0x1p62)),
                                &named->time_shift)))
        return fail("found frame numbers or times too large to run on from the last file's");
    free(named->file_camera);
    named->file_camera = duplicate(camera ? camera : "");
    return named->file_camera ? 0 : -1;
}

static int rename_frame(struct named *named, struct tags *tags)
{
    const char *camera = tags_text(tags, "camera");
    int64_t frame = named->source.records > 0 ? (int64_t)named->source.records - 1 : 0;
    int64_t time = 0;
    bool timed = tags_integers(tags, "time", &time, 1);

    tags_integers(tags, "frame", &frame, 1);
    /* Each image of a folder is a first record too, but its number runs on. */
    bool renamed = named->frames > 0 && camera && strcmp(camera, named->file_camera) != 0;
    bool begins =
        named->frames == 0 || (named->source.records == 1 &&
                               (renamed || frame <= named->last_frame - named->frame_shift));
    if (begins && begin_file(named, tags, frame, time) < 0)
        return -1;
    if (renamed && !begins)
        return fail("found the cameras %s and %s, expected one to be named %s", named->file_camera,
                    camera, named->name);
    if (__builtin_add_overflow(frame, named->frame_shift, &named->last_frame) ||
        __builtin_add_overflow(time, named->time_shift, &named->last_time))
        return fail("found frame numbers or times too large to run on from the last file's");
    named->frames++;
    if (tags_set_integer(tags, "frame", named->last_frame) < 0 ||
        (timed && tags_set_integer(tags, "time", named->last_time) < 0))
        return -1;
    return tags_set_text(tags, "camera", named->name);
}

static int next(struct source *source, enum item *item)
{
    if (source_pass_next(source, item) < 0)
        return -1;
    if (*item == ITEM_SHARD_OPEN)
        return fail("found shards, which --camera cannot rename");
    return *item == ITEM_RECORD ? rename_frame((struct named *)source, &source->record.tags) : 0;
}

static void release(struct source *source)
{
    free(((struct named *)source)->file_camera);
}

static struct source *open_named(const char *name, char *const *paths, size_t count,
                                 const struct read_options *options)
{
    static const struct source_ops ops = {next, source_pass_piece, release};
    struct source *files = files_in_turn(paths, count, options);
    struct named *named = files ? source_new(&ops, sizeof *named, NULL, files) : NULL;

    if (!named)
        return NULL;
    named->name = name;
    return &named->source;
}

struct source *footage_open(const struct footage *footage, char *const *operands, size_t count,
                            const struct read_options *options)
{
    size_t named = named_count(footage);
    char **names = strings(&footage->names);

    if (named == 0)
        return files_interleaved(operands, count, options);

    struct source **cameras = allocate(named + 1, sizeof(struct source *));
    if (!cameras)
        return NULL;

    size_t opened = 0;
    for (size_t first = 0, end = 1; first < named; first = end++) {
        while (end < named && strcmp(names[first], names[end]) == 0)
            end++;
        cameras[opened++] = open_named(names[first], operands + first, end - first, options);
    }
    if (count > named) {
        struct source *plain = files_interleaved(operands + named, count - named, options);

        /* A lone operand has not been opened yet, and its records may need its stem. */
        if (plain)
            plain->name = operands[named];
        cameras[opened++] = plain;
    }

    struct source *all = sources_interleaved(cameras, opened);
    free(cameras);
    return all;
}

void footage_free(struct footage *footage)
{
    for (size_t i = 0; i < named_count(footage); i++) {
        free(strings(&footage->names)[i]);
        free(strings(&footage->paths)[i]);
    }
    buffer_free(&footage->names);
    buffer_free(&footage->paths);
}
