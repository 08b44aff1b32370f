/* Several cameras as one source, frame by frame. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/file_list.h"
#include "io/folder.h"
#include "io/operand.h"

/* Rates closer than this, by ratio, drift apart by less than a frame in 10,000. */
#define SAME_RATE 1.0001

struct camera {
    struct source *source;
    struct phrase stem; /* for records that name no camera */
    struct phrase name; /* of its first record */
    double rate;        /* of its first record, or 0 */
    bool is_stills;     /* those of the command line */
    bool ended;
    int64_t frame; /* of the record at which the source stands, or of its last */
    int64_t records;
};

struct interleaved {
    struct source source;
    struct read_options options;
    char **stills;
    bool begun;
    struct camera *current; /* gave the last record */
    size_t count;
    struct camera cameras[];
};

static int advance(struct camera *camera)
{
    struct tags *tags = &camera->source->record.tags;
    enum item item;

    if (source_next(camera->source, &item) < 0)
        return source_locate(camera->source);
    camera->ended = item == ITEM_END;
    if (camera->ended)
        return 0;
    if (item != ITEM_RECORD) {
        error_set(ERROR_DATA, "found shards, which cannot be interleaved with other files");
        return source_locate(camera->source);
    }

    camera->frame = camera->records++;
    if (camera->is_stills)
        camera->frame += files_skipped_frames(camera->source);
    if (!tags_integers(tags, "frame", &camera->frame, 1) &&
        tags_set_integer(tags, "frame", camera->frame) < 0)
        return -1;
    return tags_has(tags, "camera") ? 0 : tags_set_text(tags, "camera", camera->stem.text);
}

static int begin_camera(struct camera *camera)
{
    const struct tags *tags = &camera->source->record.tags;
    int64_t rate[2];

    if (advance(camera) < 0)
        return -1;
    snprintf(camera->name.text, sizeof camera->name.text, "%s",
             camera->ended ? camera->stem.text : tags_text(tags, "camera"));
    if (!camera->ended && tags_integers(tags, "rate", rate, 2) && rate[0] > 0 && rate[1] > 0)
        camera->rate = (double)rate[0] / (double)rate[1];
    return 0;
}

static int begin_all(struct interleaved *files)
{
    const struct camera *slowest = NULL;
    const struct camera *fastest = NULL;

    files->begun = true;
    for (struct camera *camera = files->cameras; camera < files->cameras + files->count; camera++) {
        if (begin_camera(camera) < 0)
            return -1;
        if (camera->rate > 0 && (!slowest || camera->rate < slowest->rate))
            slowest = camera;
        if (camera->rate > 0 && (!fastest || camera->rate > fastest->rate))
            fastest = camera;
    }
    if (slowest && fastest && fastest->rate > slowest->rate * SAME_RATE)
        warning("the frame rates differ: %s has %g frames a second and %s has %g, so frames of one "
                "number are not of one moment",
                slowest->name.text, slowest->rate, fastest->name.text, fastest->rate);
    return 0;
}

static uint64_t length_of(const struct camera *camera)
{
    return camera->records > 0 && camera->frame >= 0 ? (uint64_t)camera->frame + 1 : 0;
}

static void compare_lengths(const struct interleaved *files)
{
    const struct camera *longest = files->cameras;
    char shorter[ERROR_TEXT_SIZE / 2] = "";

    for (size_t i = 0; i < files->count; i++) {
        if (length_of(&files->cameras[i]) > length_of(longest))
            longest = &files->cameras[i];
    }
    for (const struct camera *each = files->cameras; each < files->cameras + files->count; each++) {
        size_t used = strlen(shorter);

        if (length_of(each) < length_of(longest))
            snprintf(shorter + used, sizeof shorter - used, ", %s %" PRIu64, each->name.text,
                     length_of(each));
    }
    if (*shorter)
        warning("the lengths differ: %s has %" PRIu64 " frames%s", longest->name.text,
                length_of(longest), shorter);
}

static int next(struct source *source, enum item *item)
{
    struct interleaved *files = (struct interleaved *)source;
    struct camera *earliest = NULL;

    if ((!files->begun && begin_all(files) < 0) || (files->current && advance(files->current) < 0))
        return -1;
    for (struct camera *camera = files->cameras; camera < files->cameras + files->count; camera++) {
        if (!camera->ended && (!earliest || camera->frame < earliest->frame))
            earliest = camera;
    }
    if (files->current && !earliest)
        compare_lengths(files);
    files->current = earliest;
    *item = earliest ? ITEM_RECORD : ITEM_END;
    source->name = NULL;
    return earliest ? source_mirror(source, earliest->source, ITEM_RECORD) : 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    return source_piece(((struct interleaved *)source)->current->source, UINT64_MAX, piece);
}

static void release(struct source *source)
{
    struct interleaved *files = (struct interleaved *)source;

    for (size_t i = 0; i < files->count; i++)
        source_free(files->cameras[i].source);
    free(files->stills);
}

static struct interleaved *new_interleaved(size_t cameras)
{
    static const struct source_ops ops = {next, next_piece, release};

    return source_new(&ops, sizeof(struct interleaved) + cameras * sizeof(struct camera), NULL,
                      NULL);
}

struct source *sources_interleaved(struct source *const *sources, size_t count)
{
    bool whole = true;

    for (size_t i = 0; i < count; i++)
        whole &= sources[i] != NULL;

    struct interleaved *files = whole ? new_interleaved(count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (!files) {
            source_free(sources[i]);
            continue;
        }
        files->cameras[files->count++].source = sources[i];
        files->cameras[i].stem = path_stem(sources[i]->name ? sources[i]->name : "camera");
    }
    return files ? &files->source : NULL;
}

static struct phrase name_of_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    char parent[PATH_MAX] = ".";

    if (slash)
        snprintf(parent, sizeof parent, "%.*s", (int)(slash + 1 - path), path);
    return folder_name(parent);
}

/* All are opened before any is read, so that their decoders start together. */
static int open_cameras(struct interleaved *files, char *const *operands, size_t count,
                        size_t still_count)
{
    for (size_t i = 0, stills_passed = 0; i < count; i++) {
        bool is_still = stills_passed < still_count && operands[i] == files->stills[stills_passed];
        struct camera *camera = &files->cameras[files->count];

        if (is_still && stills_passed++ > 0)
            continue;
        camera->source = is_still ? files_in_turn(files->stills, still_count, &files->options)
                                  : operand_open_whole(operands[i], &files->options);
        if (!camera->source && files_skip_bad(&files->options) < 0)
            return -1;
        camera->is_stills = is_still;
        camera->stem = is_still ? name_of_parent(operands[i]) : path_stem(operands[i]);
        files->count += camera->source != NULL;
    }
    return files->count > 0 ? 0 : fail("none of the files could be read");
}

struct source *files_interleaved(char *const *operands, size_t count,
                                 const struct read_options *options)
{
    char **stills = allocate(count, sizeof *stills);
    size_t still_count = 0;

    if (!stills)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        int is_still = options->raw ? 0 : path_is_still(operands[i]);

        if (is_still < 0) {
            free(stills);
            return NULL;
        }
        if (is_still)
            stills[still_count++] = operands[i];
    }

    size_t cameras = count - still_count + (still_count > 0);
    struct interleaved *files = cameras > 1 ? new_interleaved(cameras) : NULL;
    if (!files) {
        free(stills);
        return cameras > 1 ? NULL : files_in_turn(operands, count, options);
    }
    files->stills = stills;
    /* The cameras share the threads, but each has enough to decode while the others are read. */
    files->options = files_options(operands, count, options);
    files->options.threads = (unsigned)size_min(
        size_div_up(2 * (uint64_t)options->threads, cameras) + 1, options->threads);
    if (open_cameras(files, operands, count, still_count) < 0) {
        source_free(&files->source);
        return NULL;
    }
    return &files->source;
}
