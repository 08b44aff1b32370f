#include "io/cameras.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/file_kind.h"
#include "io/file_list.h"
#include "io/file_numbers.h"
#include "io/folder.h"
#include "io/operand.h"
#include "io/skip_bad.h"

/* Rates closer than this, by ratio, drift apart by less than a frame in 10,000. */
#define SAME_RATE 1.0001

struct camera_source {
    struct source *source;
    bool is_file_list;
    struct numbering numbering;
    struct file_numbers *numbers;
    struct phrase stem; /* for records that name no camera */
    struct phrase name; /* of its first record */
    bool ended;
    struct frame_stamp stamp; /* of the source's current record, or of its last */
};

struct interleaved {
    struct source source;
    struct read_options options;
    char **stills; /* the plain operands that are images */
    size_t still_count;
    struct file_numbers *numbers; /* one for each camera */
    struct common_clock clock;
    int64_t rate[2]; /* its rate, as a tag has it */
    bool is_unsynchronised;
    const struct named_cameras *named; /* or NULL */

    /* Only for cameras_open_on_clock. */
    const struct named_cameras *offsets;
    enum camera_order order;

    bool begun;
    struct camera_source *current; /* gave the last record */
    size_t count;
    struct camera_source cameras[];
};

/* Folders have no rate but that of their rig, by which they must be interleaved. */
static int complete_time(const struct interleaved *files, struct tags *tags)
{
    const char *name = tags_text(tags, "camera");
    const struct camera *timed = files->named ? named_cameras_in_rig(files->named, name) : NULL;

    return timed && rig_clock_complete(timed, tags) < 0 ? fail_within("camera %s", name) : 0;
}

static int advance(const struct interleaved *files, struct camera_source *camera)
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

    int64_t least = camera->numbering.records > 0 && camera->numbers->is_numbered
                        ? camera->stamp.number + 1
                        : 0;
    if (numbering_apply(&camera->numbering, position, &source->record.tags) < 0 ||
        file_numbers_apply(camera->numbers, least, &source->record.tags) < 0 ||
        complete_time(files, &source->record.tags) < 0)
        return source_locate(source);
    camera->stamp = frame_stamp_of(&source->record.tags);
    return 0;
}

static int begin_all(struct interleaved *files)
{
    const struct camera_source *slowest = NULL;
    const struct camera_source *fastest = NULL;

    files->begun = true;
    for (struct camera_source *camera = files->cameras; camera < files->cameras + files->count;
         camera++) {
        if (advance(files, camera) < 0)
            return -1;
        snprintf(camera->name.text, sizeof camera->name.text, "%s",
                 camera->ended ? camera->numbering.camera
                               : tags_text(&camera->source->record.tags, "camera"));
        if (camera->stamp.rate > 0 && (!slowest || camera->stamp.rate < slowest->stamp.rate))
            slowest = camera;
        if (camera->stamp.rate > 0 && (!fastest || camera->stamp.rate > fastest->stamp.rate))
            fastest = camera;
    }
    if (!files->is_unsynchronised && slowest && fastest &&
        fastest->stamp.rate > slowest->stamp.rate * SAME_RATE)
        warning("the frame rates differ: %s has %g frames a second and %s has %g, so they pair by "
                "time and not by frame number",
                slowest->name.text, slowest->stamp.rate, fastest->name.text, fastest->stamp.rate);
    files->clock.rate = fastest ? fastest->stamp.rate : 0;
    if (fastest)
        tags_integers(&fastest->source->record.tags, "rate", files->rate, COUNT_OF(files->rate));
    files->clock.by_time = files->count > 1;
    if (!files->offsets)
        return 0;
    files->clock.by_time |= named_cameras_use_seconds(files->offsets);
    return named_cameras_check_rate(files->offsets, files->clock.rate);
}

/* In frames of the common clock. */
static int64_t length_of(const struct interleaved *files, const struct camera_source *camera)
{
    double end = clock_position(files->clock, (struct camera_clock){0}, camera->stamp) +
                 clock_period(files->clock, camera->stamp);

    return camera->numbering.records > 0 && end > 0 ? clock_frame(end) : 0;
}

static void compare_lengths(const struct interleaved *files)
{
    const struct camera_source *longest = files->cameras;
    char shorter[ERROR_TEXT_SIZE / 2] = "";

    for (size_t i = 0; i < files->count; i++) {
        if (length_of(files, &files->cameras[i]) > length_of(files, longest))
            longest = &files->cameras[i];
    }
    for (const struct camera_source *each = files->cameras; each < files->cameras + files->count;
         each++) {
        double lack = (double)(length_of(files, longest) - length_of(files, each));
        size_t used = strlen(shorter);

        if (lack >= fmax(clock_period(files->clock, each->stamp),
                         clock_period(files->clock, longest->stamp)))
            snprintf(shorter + used, sizeof shorter - used, ", %s %" PRId64, each->name.text,
                     length_of(files, each));
    }
    if (*shorter)
        warning("the lengths differ: %s has %" PRId64 " frames%s", longest->name.text,
                length_of(files, longest), shorter);
}

static struct camera_clock clock_of(const struct interleaved *files,
                                    const struct camera_source *camera)
{
    const struct tags *tags = &camera->source->record.tags;

    if (!files->offsets ||
        (files->offsets->rig && (files->order == CAMERAS_IN_TURN || tags_has(tags, "clock"))))
        return (struct camera_clock){0};
    return named_cameras_clock(files->offsets, tags_text(tags, "camera"));
}

static int64_t frame_of(const struct interleaved *files, const struct camera_source *camera)
{
    return clock_frame(clock_position(files->clock, clock_of(files, camera), camera->stamp));
}

static int choose_next(struct interleaved *files)
{
    struct camera_source *earliest = NULL;

    if (files->current && advance(files, files->current) < 0)
        return -1;
    for (struct camera_source *camera = files->cameras; camera < files->cameras + files->count;
         camera++) {
        if (!camera->ended && (!earliest || (files->order == CAMERAS_BY_TIME &&
                                             frame_of(files, camera) < frame_of(files, earliest))))
            earliest = camera;
    }
    if (files->current && !earliest && !files->is_unsynchronised)
        compare_lengths(files);
    files->current = earliest;
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct interleaved *files = (struct interleaved *)source;

    if (!files->begun && begin_all(files) < 0)
        return -1;
    do {
        if (choose_next(files) < 0)
            return -1;
    } while (files->current && files->offsets && !files->offsets->rig &&
             frame_of(files, files->current) < 0);
    *item = files->current ? ITEM_RECORD : ITEM_END;
    source->name = NULL;
    if (!files->current)
        return 0;
    if (source_mirror(source, files->current->source, ITEM_RECORD) < 0)
        return -1;
    if (!files->offsets)
        return 0;
    if (clock_shift_time(clock_of(files, files->current), &source->record.tags) < 0)
        return -1;
    return tags_set_integer(&source->record.tags, "frame", frame_of(files, files->current));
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
    free(files->numbers);
}

static struct phrase name_of_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    char parent[PATH_MAX] = ".";

    if (slash)
        snprintf(parent, sizeof parent, "%.*s", (int)(slash + 1 - path), path);
    return folder_name(parent);
}

/* Looks for numbers in the names of a camera's operands, if they are images or a folder of them. */
static int find_numbers(struct interleaved *files, char *const *operands, size_t count)
{
    const struct folder_options options = folder_options_of(&files->options);
    struct file_numbers *numbers = &files->numbers[files->count];
    struct folder folder = {0};
    int status = 0;

    files->cameras[files->count].numbers = numbers;
    if (files->options.raw)
        return 0;
    if (count == 1 && operand_is_folder(*operands)) {
        status = folder_survey(&folder, *operands, &options);
        if (status == 0 && !folder.has_videos)
            status = file_numbers_find(numbers, folder.entries.names, folder.entries.count);
    } else if (path_suggests_still(*operands)) {
        status = file_numbers_find(numbers, operands, count);
    }
    folder_free(&folder);
    return status;
}

static int open_named(struct interleaved *files, const struct named_cameras *named,
                      const struct read_options *options)
{
    for (size_t first = 0, end = 1; first < named->count; first = end++) {
        struct camera_source *camera = &files->cameras[files->count];

        while (end < named->count && strcmp(named->names[first], named->names[end]) == 0)
            end++;
        if (find_numbers(files, named->paths + first, end - first) < 0)
            return -1;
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
        struct camera_source *camera = &files->cameras[files->count];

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
        if (!camera->source)
            continue;

        int status = is_still ? find_numbers(files, files->stills, files->still_count)
                              : find_numbers(files, operands + i, 1);
        files->count++;
        if (status < 0)
            return -1;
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

unsigned cameras_share_threads(unsigned threads, size_t cameras)
{
    return (unsigned)size_min(size_div_up(2 * (uint64_t)threads, size_max(cameras, 1)) + 1,
                              threads);
}

static struct source *open_cameras(const struct named_cameras *named, char *const *operands,
                                   size_t count, const struct read_options *options,
                                   bool labels_single)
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
    if (cameras <= 1 && named_paths == 0 && !labels_single) {
        free(stills);
        return files_in_turn(operands, count, options);
    }
    for (size_t i = 0; i < named_paths; i++)
        cameras += i == 0 || strcmp(named->names[i], named->names[i - 1]) != 0;

    struct interleaved *files =
        source_new(&ops, sizeof *files + cameras * sizeof(struct camera_source), NULL, NULL);
    if (!files) {
        free(stills);
        return NULL;
    }

    struct read_options shared = *options;
    shared.threads = cameras_share_threads(options->threads, cameras);
    files->options = file_list_options(plain, plain_count, &shared);
    files->named = named;
    files->is_unsynchronised = named && named->rig;
    files->stills = stills;
    files->still_count = still_count;
    files->numbers = allocate(cameras + 1, sizeof *files->numbers);
    if (!files->numbers || (named && open_named(files, named, &shared) < 0) ||
        open_plain(files, plain, plain_count) < 0) {
        source_free(&files->source);
        return NULL;
    }
    /* Alone, a camera keeps the numbers that it has in any other tool. */
    if (files->count == 1)
        files->numbers->is_numbered = false;
    file_numbers_agree(files->numbers, files->count);
    return &files->source;
}

struct source *cameras_open(const struct named_cameras *named, char *const *operands, size_t count,
                            const struct read_options *options)
{
    return open_cameras(named, operands, count, options, false);
}

struct source *cameras_open_on_clock(const struct named_cameras *named, char *const *operands,
                                     size_t count, const struct read_options *options,
                                     enum camera_order order)
{
    struct source *source = open_cameras(named, operands, count, options, true);

    if (source) {
        ((struct interleaved *)source)->offsets = named;
        ((struct interleaved *)source)->order = order;
    }
    return source;
}

struct source *cameras_open_unsynchronised(char *const *operands, size_t count,
                                           const struct read_options *options)
{
    struct source *source = open_cameras(NULL, operands, count, options, true);

    if (source)
        ((struct interleaved *)source)->is_unsynchronised = true;
    return source;
}

const char *cameras_name(const struct source *cameras, size_t index)
{
    const struct interleaved *files = (const struct interleaved *)cameras;

    return index < files->count ? files->cameras[index].name.text : NULL;
}

const int64_t *cameras_rate(const struct source *cameras)
{
    return ((const struct interleaved *)cameras)->rate;
}
