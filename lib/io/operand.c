#include "io/operand.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "format/array/by_name.h"
#include "format/tensor_choice.h"
#include "format/unsupported.h"
#include "format/video/sound.h"
#include "io/deferred.h"
#include "io/file_list.h"
#include "io/folder.h"
#include "io/image_list.h"
#include "stream/content.h"
#include "stream/row_labels.h"
#include "stream/tsr.h"
#include "stream/wire.h"

/* How far, and how long, to look for a stream behind text that turned out to be no table. */
#define BANNER_SIZE (32 * KIB)
#define BANNER_SECONDS 1.0

struct operand {
    struct source source;
    char *path;
    struct read_options options;
    struct folder folder;     /* if it is one */
    struct image_list listed; /* if it is a metadata.json */
    bool is_file_list;        /* either: `inner` is its files */
    struct phrase camera;
    struct numbering numbering;
    uint64_t records;
    bool is_stream; /* and `inner` is still its bare reader */
    bool has_dropped_sound;
    struct tensor_choice choice; /* has no `wanted` if the reader picks the tensor itself */
    struct buffer head;          /* the first bytes, if they were taken for text */
};

/* The length of the FILE in FILE:NAME. An existing file with a colon in its name wins. */
static size_t path_length(char *operand)
{
    struct stat status;

    if (lstat(operand, &status) == 0)
        return strlen(operand);
    for (char *colon = strchr(operand, ':'); colon; colon = strchr(colon + 1, ':')) {
        *colon = '\0';
        bool exists = strcmp(operand, "-") == 0 || stat(operand, &status) == 0;
        *colon = ':';
        if (exists)
            return (size_t)(colon - operand);
    }
    return strlen(operand);
}

/* Splits an operand into a path, which the caller frees, and a name within it, or NULL. */
static char *split(const char *operand, const char **name)
{
    char *path = duplicate(operand);

    if (!path)
        return NULL;
    size_t length = path_length(path);
    *name = operand[length] ? operand + length + 1 : NULL;
    path[length] = '\0';
    return path;
}

/* Whether a path names a descriptor, and so gives no name to its data. */
static bool is_anonymous(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0;
}

void operand_path(const char *operand, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", operand);
    path[path_length(path)] = '\0';
}

static bool stat_operand(const char *operand, struct stat *status)
{
    char path[PATH_MAX];

    if (!strchr(operand, ':'))
        return !is_anonymous(operand) && stat(operand, status) == 0;
    operand_path(operand, path);
    return !is_anonymous(path) && stat(path, status) == 0;
}

bool operand_is_folder(const char *operand)
{
    struct stat status;

    return stat_operand(operand, &status) && S_ISDIR(status.st_mode);
}

uint64_t operand_file_size(const char *operand)
{
    struct stat status;

    return stat_operand(operand, &status) && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

static bool has_stream(const void *bytes, size_t size)
{
    return size > 0 && memmem(bytes, size, WIRE_MAGIC, WIRE_KIND_SIZE);
}

/* A login banner before a stream is detected as a table, and fails as one. Reports the banner. */
static int fail_reading(struct operand *operand)
{
    struct input *input = operand->source.inner->input;
    struct error original = *error_last();
    const unsigned char *rest;
    size_t size;

    if (operand->head.size > 0 && input_wait(input, BANNER_SIZE, BANNER_SECONDS) >= 0 &&
        input_peek(input, size_min(input_available(input), BANNER_SIZE), &rest, &size) == 0 &&
        has_stream(rest, size) && buffer_append(&operand->head, WIRE_MAGIC, WIRE_KIND_SIZE) == 0) {
        tsr_fail_not_a_stream(operand->head.data, operand->head.size);
        return fail_at("%s", input->name);
    }
    *error_last() = original;
    return source_locate(operand->source.inner);
}

/* A record without a name is matched by its number. */
static int match_name(struct operand *operand, bool *wanted)
{
    const struct source *inner = operand->source.inner;
    const char *name = tags_text(&inner->record.tags, "name");
    uint64_t number;
    bool by_number = !name && text_to_u64(operand->options.wanted, &number);

    /* Which record has that number would depend on the cut, and on the shards that are at hand. */
    if (by_number && inner->in_shard) {
        error_set(ERROR_DATA, "found shards, expected records to count: use tgather first");
        return source_locate(inner);
    }
    *wanted = name ? tensor_choice_includes(&operand->choice, name)
                   : by_number && number == operand->records;
    operand->choice.chosen += *wanted && !name;
    operand->records++;
    return 0;
}

static int number_item(struct operand *operand, enum item item)
{
    struct source *inner = operand->source.inner;
    struct file_position position = {0};

    if (item == ITEM_SHARD_OPEN && operand->numbering.rule == NUMBERING_AS_LISTED)
        return fail("found shards, expected one image for each entry of the list");
    if (item != ITEM_RECORD || record_is_sound(&inner->record))
        return 0;
    if (operand->is_file_list)
        position = file_list_position(inner);
    return numbering_apply(&operand->numbering, position, &inner->record.tags);
}

/* Sound that does not fit in the tags of a video's frames must not make a tool refuse the video. */
static bool drop_sound(struct operand *operand, struct record *record)
{
    const struct read_options *options = &operand->options;

    if (!tags_has(&record->tags, SOUND_TAG))
        return false;
    if (options->ignores_sound)
        tags_remove(&record->tags, SOUND_TAG);
    if (!record_is_sound(record) ||
        (options->accepted & CONTENT_ENCODED && !options->ignores_sound))
        return false;
    if (!options->ignores_sound && !operand->has_dropped_sound)
        warning("%s: some sound is dropped, as over %zu MiB of it lie between two frames or after "
                "the last; --audio can take it from the file",
                operand->source.inner->name, SOUND_TAG_LIMIT / MIB);
    operand->has_dropped_sound = true;
    return true;
}

/* Labels are for a tool that asks for them, or that passes shards on as they are. So any other tool
 * drops them from a shard as it does from a file. */
static int take_labels(const struct read_options *options, struct record *record)
{
    if (options->labels && row_labels_from_tag(options->labels, record) < 0)
        return -1;
    if (options->labels || options->accepted != CONTENT_ANY)
        tags_remove(&record->tags, ROW_LABELS_TAG);
    return 0;
}

/* A stream gets the step that decodes only once it needs it, since each step copies each record. */
static int next_decoded(struct operand *operand, enum item *item)
{
    struct source *reader = operand->source.inner;

    if (source_next(reader, item) < 0)
        return -1;
    if (!operand->is_stream || *item != ITEM_RECORD || !record_is_deferred(&reader->record))
        return 0;

    struct source *step = deferred_step(reader, &operand->options);
    if (!step)
        return -1;
    source_repeat(reader, *item);
    step->inner = reader;
    operand->source.inner = step;
    operand->is_stream = false;
    return source_next(step, item);
}

static int next(struct source *source, enum item *item)
{
    struct operand *operand = (struct operand *)source;

    for (bool wanted = false; !wanted;) {
        if (next_decoded(operand, item) < 0)
            return fail_reading(operand);
        if (*item == ITEM_RECORD && drop_sound(operand, &source->inner->record))
            continue;
        if (number_item(operand, *item) < 0)
            return source_locate(source->inner);
        wanted = *item != ITEM_RECORD || !operand->choice.wanted;
        if (!wanted && match_name(operand, &wanted) < 0)
            return -1;
    }
    if (*item == ITEM_END && tensor_choice_finish(&operand->choice, operand->path) < 0)
        return source_locate(source->inner);
    if (*item == ITEM_RECORD &&
        (content_require(&source->inner->record, operand->options.accepted) < 0 ||
         take_labels(&operand->options, &source->inner->record) < 0))
        return source_locate(source->inner);
    if (source_mirror(source, source->inner, *item) < 0)
        return -1;
    if (*item != ITEM_RECORD || source->in_shard || is_anonymous(operand->path) ||
        tags_has(&source->record.tags, "source"))
        return 0;
    return tags_set_text(&source->record.tags, "source", operand->path);
}

static int next_piece(struct source *source, struct piece *piece)
{
    return source_pass_piece(source, piece) < 0 ? fail_reading((struct operand *)source) : 0;
}

static void release(struct source *source)
{
    struct operand *operand = (struct operand *)source;

    /* The reader refers to the options and the paths. */
    source_free(source->inner);
    source->inner = NULL;
    free(operand->path);
    folder_free(&operand->folder);
    image_list_free(&operand->listed);
    numbering_free(&operand->numbering);
    buffer_free(&operand->head);
}

/* Among images no file may be text, and one with an image's name must be a still or an
 * animation. */
static int require_image_format(const struct operand *operand, struct input *input,
                                const struct format *format)
{
    static const char *const animated[] = {"avif", "gif", "heic", "heif", NULL};
    const unsigned char *head;
    size_t size;

    if (format->is_text || format == &format_metadata)
        return fail("found a table, a list or other text, expected an image");
    if (format->codec || format == &format_unsupported || !path_suggests_still(operand->path))
        return 0;
    if (format == &format_video && path_has_extension(operand->path, animated))
        return 0;
    if (input_peek(input, 1, &head, &size) < 0)
        return -1;
    if (format_sniff_magic(head, size, "GIF8", 4) == SNIFF_YES)
        return 0;
    return fail("found %s data, expected an image, as the name says", format->name);
}

static int choose_format(struct operand *operand, struct input *input, const struct format **format)
{
    const unsigned char *head;
    size_t size;

    *format = &format_raw;
    if (operand->options.raw)
        return 0;
    if (by_name_detect(input, &operand->options, format) < 0 || format_require_built(*format) < 0)
        return -1;
    if (operand->options.images_only && require_image_format(operand, input, *format) < 0)
        return -1;
    if (!(*format)->is_text)
        return 0;
    if (input_peek(input, 1, &head, &size) < 0)
        return -1;
    if (has_stream(head, size))
        return tsr_fail_not_a_stream(head, size);
    return buffer_append(&operand->head, head, size_min(size, sizeof(struct phrase)));
}

/* Closes `input`. */
static struct source *open_image_list(struct operand *operand, struct input *input)
{
    struct image_list *list = &operand->listed;
    struct read_options options = operand->options;

    /* A list could otherwise name itself without end. */
    int status = options.in_image_list ? fail("found a list within a list, expected an image")
                                       : image_list_read(list, input, options.images);
    input_close(input);
    if (status < 0)
        return NULL;
    options.in_image_list = true;
    options.meter = NULL;
    operand->is_file_list = true;
    operand->numbering = (struct numbering){NUMBERING_AS_LISTED, .listed = list->labels};
    return files_in_turn(list->paths, list->count, &options);
}

static int open_reader(struct operand *operand)
{
    struct input *input = input_open(operand->path);
    const struct format *format;
    struct phrase name;

    if (!input)
        return -1;
    input->meter = operand->options.meter;
    if (choose_format(operand, input, &format) < 0) {
        error_locate("%s", input->name);
        input_close(input);
        return -1;
    }
    snprintf(name.text, sizeof name.text, "%s", input->name);
    if (format->picks_tensors)
        operand->choice.wanted = NULL;
    operand->is_stream = format == &format_tsr;
    /* Frames that are picked or numbered by counting them must all be there. */
    if (operand->options.wanted || operand->options.in_image_list ||
        path_suggests_still(operand->path) || (format->is_video && !input->is_file))
        operand->options.deferral = NULL;
    if (format->is_video && !is_anonymous(operand->path)) {
        operand->camera = path_stem(operand->path);
        operand->numbering = (struct numbering){NUMBERING_FILL_IN, operand->camera.text};
    }
    operand->source.inner = format == &format_metadata ? open_image_list(operand, input)
                                                       : format->reader(input, &operand->options);
    if (!operand->source.inner)
        return fail_at("%s", name.text);
    operand->source.name = operand->is_file_list ? operand->path : operand->source.inner->name;
    return 0;
}

static int open_folder(struct operand *operand)
{
    struct folder *folder = &operand->folder;

    if (folder_list(folder, operand->path, &operand->options) < 0)
        return fail_at("%s", operand->path);
    operand->is_file_list = true;
    operand->camera = folder_name(operand->path);
    if (!folder->has_videos)
        operand->numbering = (struct numbering){NUMBERING_BY_COUNT, operand->camera.text};
    operand->source.name = operand->path;
    operand->source.inner = file_list_open_folder(folder, &operand->options);
    return operand->source.inner ? 0 : -1;
}

static int open_path(struct operand *operand)
{
    struct stat status;

    if (operand->options.raw || strcmp(operand->path, "-") == 0 ||
        stat(operand->path, &status) < 0 || !S_ISDIR(status.st_mode))
        return open_reader(operand);
    return open_folder(operand);
}

struct source *operand_open(const char *text, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct operand *operand = source_new(&ops, sizeof *operand, NULL, NULL);

    if (!operand)
        return NULL;
    operand->options = *options;
    operand->path = split(text, &operand->options.wanted);
    operand->choice.wanted = operand->options.wanted;
    if (!operand->path || open_path(operand) < 0) {
        source_free(&operand->source);
        return NULL;
    }
    return &operand->source;
}

static int expect_item(struct source *source, enum item expected)
{
    enum item item;

    if (source_next(source, &item) < 0)
        return source_locate(source);
    if (item == expected)
        return 0;
    if (item == ITEM_END)
        error_set(ERROR_DATA, "found no tensor, expected one");
    else if (item == ITEM_RECORD)
        error_set(ERROR_DATA, "found a second tensor, expected one: pick it with FILE:NAME, or "
                              "join them with tcat --concat or --stack");
    else
        error_set(ERROR_DATA, "found shards, expected one whole tensor: join them with tgather");
    return fail_at("%s", source->name);
}

int operand_lone_record(struct source *source)
{
    return expect_item(source, ITEM_RECORD);
}

int operand_lone_end(struct source *source)
{
    return expect_item(source, ITEM_END);
}
