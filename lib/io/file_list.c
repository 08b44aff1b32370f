#include "io/file_list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/queue.h"
#include "format/deferral.h"
#include "format/image/still.h"
#include "format/image/still_file.h"
#include "io/file_kind.h"
#include "io/operand.h"
#include "io/output_names.h"
#include "io/skip_bad.h"
#include "io/subfolder.h"

/* A file that is decoded ahead. If that fails, it is opened as any other when it is reached, which
 * reports the error. If decoding is deferred, it is only read, and an error is final. */
struct prefetched {
    struct buffer path;
    size_t index;       /* among the names */
    int64_t up_to_date; /* images before it that --update has skipped */
    bool loaded;
    bool has_failed;
    struct error error;
    struct record record;
    struct bitmap bitmap;
    struct buffer encoded;
    uint64_t file_size;
};

/* An operand that is a folder, and the result of listing it. */
struct listed_folder {
    size_t index;
    struct source *source; /* NULL once it has been taken, or if there is an error */
    struct error error;
};

struct file_list {
    struct source source; /* `inner` is the current operand, unless that was loaded */
    struct read_options options;
    struct folder_options folders;
    char *const *names; /* or NULL, for the files of `folder` */
    size_t count;
    struct listed_folder *listed; /* in the order of the names */
    size_t listed_count;
    size_t listed_taken;

    const struct folder *folder;
    struct folder_cursor cursor;

    struct queue *queue;
    struct prefetched *slots;
    const struct prefetched *current;
    size_t examined; /* names that have been queued or passed over */
    struct tags origin;
    int64_t up_to_date;
    size_t skipped;
    int64_t skipped_images;
    bool started;       /* the current operand has given an item, which cannot be taken back */
    struct piece piece; /* what has not been given of a loaded image */
};

static bool defers_images(const struct file_list *files)
{
    return files->options.deferral && files->options.deferral->defers_images;
}

static void load(void *context, unsigned slot)
{
    const struct file_list *files = context;
    const struct read_options *options = &files->options;
    struct prefetched *file = &files->slots[slot];
    const char *path = (const char *)file->path.data;
    struct stat status;

    file->loaded = file->has_failed = false;
    if (options->raw || !(path_suggests_still(path) || defers_images(files)) ||
        strcmp(path, "-") == 0 || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return;

    struct input *input = input_open(path);
    int found = -1;

    record_clear(&file->record);
    if (input && defers_images(files))
        found = still_file_defer(input, options, &file->bitmap, &file->encoded, &file->record);
    else if (input)
        found = still_load(input, options, &file->bitmap, &file->record);
    file->loaded = found > 0;
    file->has_failed = found < 0 && defers_images(files);
    if (file->has_failed) {
        error_locate("%s", path);
        file->error = *error_last();
    }
    file->file_size = (uint64_t)status.st_size;
    input_close(input);
}

static int set_subfolder(const struct file_list *files, const char *source, struct tags *tags)
{
    if (files->folders.from_list)
        return subfolder_set(tags, subfolder_relative_name(source));
    return files->folder ? subfolder_set(tags, path_below(files->folder->path, source)) : 0;
}

/* Whether a file is to be read, as far as the tool's output pattern shows. Returns 1, 0 or -1. */
static int is_needed(struct file_list *files, const char *path)
{
    struct output_names *outputs = files->folders.outputs;
    struct tags *origin = &files->origin;

    /* FOLDER:N counts all the files, and a folder among the operands decides for itself. */
    if (!outputs || files->options.wanted || (!files->folder && operand_is_folder(path)))
        return 1;
    tags_remove(origin, "subfolder");
    if (tags_set_text(origin, "source", path) < 0 || set_subfolder(files, path, origin) < 0)
        return -1;
    if (!output_names_leaves_out(outputs, origin)) {
        if (!files->folders.skips_up_to_date || !output_names_skips(outputs, origin))
            return 1;
        files->up_to_date += files->folder || path_suggests_still(path);
    }
    if (files->options.meter)
        atomic_fetch_add_explicit(files->options.meter, operand_file_size(path),
                                  memory_order_relaxed);
    return 0;
}

static int next_path(struct file_list *files, struct buffer *path)
{
    if (files->folder)
        return folder_next(files->folder, &files->cursor, path);
    path->size = 0;
    return buffer_print(path, "%s", files->names[files->examined]);
}

static int fill_queue(struct file_list *files)
{
    for (; files->examined < files->count && queue_length(files->queue) < queue_slots(files->queue);
         files->examined++) {
        struct prefetched *file = &files->slots[queue_next_slot(files->queue)];
        int needed =
            next_path(files, &file->path) < 0 ? -1 : is_needed(files, (char *)file->path.data);

        if (needed < 0)
            return -1;
        file->index = files->examined;
        file->up_to_date = files->up_to_date;
        if (needed)
            queue_submit(files->queue);
    }
    return 0;
}

static int emit_loaded(struct file_list *files, const struct prefetched *file, enum item *item)
{
    struct source *source = &files->source;
    const struct buffer *payload = defers_images(files) ? &file->encoded : &file->bitmap.pixels;

    *item = ITEM_RECORD;
    source->name = (const char *)file->path.data;
    source->records = 1;
    files->piece = piece_of_memory(payload->data, payload->size);
    if (files->options.meter)
        atomic_fetch_add_explicit(files->options.meter, file->file_size, memory_order_relaxed);
    if (record_copy(&source->record, &file->record) < 0)
        return -1;
    return tags_set_text(&source->record.tags, "source", source->name);
}

/* Opens the current operand. */
static struct source *open_operand(struct file_list *files, const char *path)
{
    if (files->listed_taken < files->listed_count &&
        files->listed[files->listed_taken].index == files->current->index) {
        struct listed_folder *folder = &files->listed[files->listed_taken++];
        struct source *source = folder->source;

        folder->source = NULL;
        if (!source)
            *error_last() = folder->error;
        return source;
    }
    if (files->current->has_failed) {
        *error_last() = files->current->error;
        return NULL;
    }
    if (files->options.raw || !operand_is_folder(path))
        return operand_open_checked(path, &files->options);
    error_set(ERROR_DATA, "found a folder that was not there at the start");
    error_locate("%s", path);
    return NULL;
}

/* Leaves *item at ITEM_END if the file is empty or skipped. */
static int open_next(struct file_list *files, enum item *item)
{
    struct source *source = &files->source;

    files->started = false;
    source->name = NULL;
    source_free(source->inner);
    source->inner = NULL;
    if (fill_queue(files) < 0)
        return -1;
    if (queue_length(files->queue) == 0)
        return 0;

    const struct prefetched *file = &files->slots[queue_collect(files->queue)];
    files->current = file;
    if (file->loaded)
        return emit_loaded(files, file, item);
    source->inner = open_operand(files, (const char *)file->path.data);
    files->started = source->inner && source_pass_next(source, item) == 0;
    if (files->started)
        return 0;
    if (skip_bad_file(&files->options) < 0)
        return -1;
    *item = ITEM_END;
    source->name = NULL;
    files->skipped_images += files->folder || path_is_still((const char *)file->path.data) > 0;
    if (++files->skipped == files->count && !files->folders.is_part)
        return fail("none of the files could be read");
    return 0;
}

/* A record from a stream has the tags of the file that it was first read from. */
static int label_record(struct file_list *files)
{
    struct tags *tags = &files->source.record.tags;
    const char *path = (const char *)files->current->path.data;
    const char *source = tags_text(tags, "source");
    size_t length = source ? strlen(source) : 0;

    if (!source || strncmp(source, path, length) != 0 || (path[length] && path[length] != ':'))
        return 0;
    return set_subfolder(files, source, tags);
}

static int next(struct source *source, enum item *item)
{
    struct file_list *files = (struct file_list *)source;

    *item = ITEM_END;
    if (files->started && source_pass_next(source, item) < 0)
        return -1;
    while (*item == ITEM_END &&
           (files->examined < files->count || queue_length(files->queue) > 0)) {
        if (open_next(files, item) < 0)
            return -1;
    }
    return *item == ITEM_RECORD ? label_record(files) : 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct file_list *files = (struct file_list *)source;

    if (source->inner)
        return source_pass_piece(source, piece);
    *piece = files->piece;
    files->piece.size = 0;
    return 0;
}

static void release(struct source *source)
{
    struct file_list *files = (struct file_list *)source;
    unsigned slots = files->slots ? queue_slots(files->queue) : 0;

    /* The operand refers to its path. */
    source_free(source->inner);
    source->inner = NULL;
    queue_free(files->queue);
    for (unsigned i = 0; i < slots; i++) {
        buffer_free(&files->slots[i].path);
        record_free(&files->slots[i].record);
        bitmap_free(&files->slots[i].bitmap);
        buffer_free(&files->slots[i].encoded);
    }
    free(files->slots);
    for (size_t i = 0; i < files->listed_count; i++)
        source_free(files->listed[i].source);
    free(files->listed);
    tags_free(&files->origin);
}

static struct file_list *new_file_list(struct read_options options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct file_list *files = source_new(&ops, sizeof *files, NULL, NULL);

    if (!files)
        return NULL;
    files->options = options;
    if (!options.in_image_list)
        files->folders = folder_options_of(&options);
    return files;
}

/* Frees `files` on failure. */
static struct source *start_queue(struct file_list *files, char *const *names, size_t count)
{
    unsigned stills = 0;

    for (size_t i = 0; i < count && stills < files->options.threads; i++)
        stills += path_suggests_still(names[i]);
    files->queue = queue_new(stills, load, files);
    files->slots = files->queue ? allocate(queue_slots(files->queue), sizeof *files->slots) : NULL;
    if (files->slots)
        return &files->source;
    source_free(&files->source);
    return NULL;
}

/* If a folder cannot be listed, the error is reported when the folder is reached. */
static int list_folders(struct file_list *files, char *const *operands, size_t count)
{
    size_t folders = 0;

    for (size_t i = 0; i < count && !files->options.raw; i++)
        folders += operand_is_folder(operands[i]);
    if (folders == 0)
        return 0;
    files->listed = allocate(folders, sizeof *files->listed);
    if (!files->listed)
        return -1;
    for (size_t i = 0; i < count && files->listed_count < folders; i++) {
        if (!operand_is_folder(operands[i]))
            continue;

        struct listed_folder *folder = &files->listed[files->listed_count++];
        folder->index = i;
        folder->source = operand_open(operands[i], &files->options);
        if (!folder->source)
            folder->error = *error_last();
    }
    return 0;
}

struct read_options file_list_options(char *const *operands, size_t count,
                                      const struct read_options *options)
{
    struct read_options batch = *options;
    struct folder_options folders = folder_options_of(options);

    for (size_t i = 0; i < count && batch.skip_bad && !batch.raw && !batch.images_only; i++)
        batch.images_only =
            path_is_still(operands[i]) > 0 || (count > 1 && folder_size(operands[i], &folders) > 0);
    return batch;
}

struct source *files_in_turn(char *const *operands, size_t count,
                             const struct read_options *options)
{
    struct file_list *files = new_file_list(file_list_options(operands, count, options));

    if (!files)
        return NULL;
    if (list_folders(files, operands, count) < 0) {
        source_free(&files->source);
        return NULL;
    }
    files->source.name = count > 0 ? NULL : "the empty list of files";
    files->names = operands;
    files->count = count;
    return start_queue(files, operands, count);
}

struct source *file_list_open_folder(const struct folder *folder,
                                     const struct read_options *options)
{
    struct file_list *files = new_file_list(*options);

    if (!files)
        return NULL;
    files->options.images_only = true;
    files->source.name = folder->path;
    files->folder = folder;
    files->count = folder->count;
    return start_queue(files, folder->entries.names, folder->entries.count);
}

struct file_position file_list_position(const struct source *list)
{
    const struct file_list *files = (const struct file_list *)list;

    return (struct file_position){files->current->index,
                                  files->skipped_images + files->current->up_to_date};
}
