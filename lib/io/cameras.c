#include "io/cameras.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/file_kind.h"
#include "io/file_list.h"
#include "io/folder.h"
#include "io/operand.h"
#include "io/skip_bad.h"

/* Rates closer than this, by ratio, drift apart by less than a frame in 10,000. */
#define SAME_RATE 1.0001

struct camera {
    struct source *source;
    bool is_file_list;
    struct numbering numbering;
    struct phrase stem; /* for records that name no camera */
    struct phrase name; /* of its first record */
    double rate;        /* of its first record, or 0 */
    bool ended;
    int64_t frame; /* of the source's current record, or of its last */
};

struct interleaved {
    struct source source;
    struct read_options options;
    char **stills; /* the plain operands that are images */
    size_t still_count;
    bool begun;
    struct camera *current; /* gave the last record */
    size_t count;
    struct camera cameras[];
};

static int advance(struct camera *camera)
{
    struct source *source = camera->source;
    struct file_position position = {0};
    enum item item;

    if (source_next(source, &item) < 0)
        return source_locate(source);
    camera->ended = item == ITEM_END;
    if (camera->ended)
        return 0;
    if (item != ITEM_RECORD) {
        error_set(ERROR_DATA, "found shards, which %s",
                  camera->numbering.rule == NUMBERING_CONTINUE
                      ? "--camera cannot rename"
                      : "cannot be interleaved with other files");
        return source_locate(source);
    }
    if (camera->is_file_list)
        position = file_list_position(source);
    if (numbering_apply(&camera->numbering, position, &source->record.tags) < 0)
        return source_locate(source);
    tags_integers(&source->record.tags, "frame", &camera->frame, 1);
    return 0;
}

static int begin_camera(struct camera *camera)
{
    const struct tags *tags = &camera->source->record.tags;
    int64_t rate[2];

    if (advance(camera) < 0)
        return -1;
    snprintf(camera->name.text, sizeof camera->name.text, "%s",
             camera->ended ? camera->numbering.camera : tags_text(tags, "camera"));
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
        warning("the frame rates differ: %s has %g frames a second and %s has %g, so frames with "
                "the same number were not taken at the same time",
                slowest->name.text, slowest->rate, fastest->name.text, fastest->rate);
    return 0;
}

static uint64_t length_of(const struct camera *camera)
{
    return camera->numbering.records > 0 && camera->frame >= 0 ? (uint64_t)camera->frame + 1 : 0;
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

    for (size_t i = 0; i < files->count; i++) {
        source_free(files->cameras[i].source);
        numbering_free(&files->cameras[i].numbering);
    }
    free(files->stills);
}

static struct phrase name_of_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    char parent[PATH_MAX] = ".";

    if (slash)
        snprintf(parent, sizeof parent, "%.*s", (int)(slash + 1 - path), path);
    return folder_name(parent);
}

static int open_named(struct interleaved *files, const struct named_cameras *named,
                      const struct read_options *options)
{
    for (size_t first = 0, end = 1; first < named->count; first = end++) {
        struct camera *camera = &files->cameras[files->count];

        while (end < named->count && strcmp(named->names[first], named->names[end]) == 0)
            end++;
        camera->source = files_in_turn(named->paths + first, end - first, options);
        if (!camera->source)
            return -1;
        camera->is_file_list = true;
        camera->numbering = (struct numbering){NUMBERING_CONTINUE, named->names[first]};
        files->count++;
    }
    return 0;
}

/* All are opened before any is read, so that their decoders start together. */
static int open_plain(struct interleaved *files, char *const *operands, size_t count)
{
    for (size_t i = 0, stills = 0; i < count; i++) {
        bool is_still = stills < files->still_count && operands[i] == files->stills[stills];
        struct camera *camera = &files->cameras[files->count];

        if (is_still && stills++ > 0)
            continue;
        camera->source = is_still
                             ? files_in_turn(files->stills, files->still_count, &files->options)
                             : operand_open_checked(operands[i], &files->options);
        if (!camera->source && skip_bad_file(&files->options) < 0)
            return -1;
        camera->is_file_list = is_still;
        camera->stem = is_still ? name_of_parent(operands[i]) : path_stem(operands[i]);
        camera->numbering = (struct numbering){NUMBERING_FILL_IN, camera->stem.text};
        files->count += camera->source != NULL;
    }
    return files->count > 0 ? 0 : fail("none of the files could be read");
}

/* Returns an array for the caller to free, or NULL. */
static char **find_stills(char *const *operands, size_t count, bool raw, size_t *still_count)
{
    char **stills = allocate(count + 1, sizeof *stills);

    for (size_t i = 0; stills && !raw && i < count; i++) {
        int is_still = path_is_still(operands[i]);

        if (is_still < 0) {
            free(stills);
            return NULL;
        }
        if (is_still)
            stills[(*still_count)++] = operands[i];
    }
    return stills;
}

struct source *cameras_open(const struct named_cameras *named, char *const *operands, size_t count,
                            const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    size_t named_paths = named ? named->count : 0;
    char *const *plain = operands + named_paths;
    size_t plain_count = count - named_paths;
    size_t still_count = 0;
    char **stills = find_stills(plain, plain_count, options->raw != NULL, &still_count);

    if (!stills)
        return NULL;

    size_t cameras = plain_count - still_count + (still_count > 0);
    if (cameras <= 1 && named_paths == 0) {
        free(stills);
        return files_in_turn(operands, count, options);
    }
    for (size_t i = 0; i < named_paths; i++)
        cameras += i == 0 || strcmp(named->names[i], named->names[i - 1]) != 0;

    struct interleaved *files =
        source_new(&ops, sizeof *files + cameras * sizeof(struct camera), NULL, NULL);
    if (!files) {
        free(stills);
        return NULL;
    }

    /* The cameras share the threads, but each has enough to decode while the others are read. */
    struct read_options shared = *options;
    shared.threads = (unsigned)size_min(size_div_up(2 * (uint64_t)options->threads, cameras) + 1,
                                        options->threads);
    files->options = file_list_options(plain, plain_count, &shared);
    files->stills = stills;
    files->still_count = still_count;
    if ((named && open_named(files, named, &shared) < 0) ||
        open_plain(files, plain, plain_count) < 0) {
        source_free(&files->source);
        return NULL;
    }
    return &files->source;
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

bool cameras_may_include(const struct named_cameras *named, char *const *operands, size_t count,
                         const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (i < named->count ? strcmp(named->names[i], name) == 0
                             : may_have_camera(operands[i], name))
            return true;
    }
    return count == 0;
}

static int resize_strings(char ***strings, size_t count)
{
    char **resized = reallocarray(*strings, count, sizeof *resized);

    if (!resized)
        return fail_memory();
    *strings = resized;
    return 0;
}

int named_cameras_add(struct named_cameras *named, const char *name, const char *path)
{
    size_t place = named->count;

    for (size_t i = 0; i < named->count; i++)
        place = strcmp(named->names[i], name) == 0 ? i + 1 : place;
    if (resize_strings(&named->names, named->count + 1) < 0 ||
        resize_strings(&named->paths, named->count + 1) < 0)
        return -1;
    for (size_t i = named->count++; i > place; i--) {
        named->names[i] = named->names[i - 1];
        named->paths[i] = named->paths[i - 1];
    }
    named->names[place] = duplicate(name);
    named->paths[place] = duplicate(path);
    return named->names[place] && named->paths[place] ? 0 : -1;
}

int named_cameras_prepend(struct named_cameras *named, char ***operands, size_t *count)
{
    if (named->count == 0)
        return 0;
    if (resize_strings(&named->paths, named->count + *count) < 0)
        return -1;
    for (size_t i = 0; i < *count; i++)
        named->paths[named->count + i] = (*operands)[i];
    *operands = named->paths;
    *count += named->count;
    return 0;
}

void named_cameras_free(struct named_cameras *named)
{
    for (size_t i = 0; i < named->count; i++) {
        free(named->names[i]);
        free(named->paths[i]);
    }
    free(named->names);
    free(named->paths);
}
