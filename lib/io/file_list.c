#include "io/file_list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/queue.h"
#include "format/image/still.h"
#include "io/folder.h"
#include "io/operand.h"

/* A file whose turn is near. If it is not loaded, for whatever reason, it is opened as any other
 * when its turn comes, and that reports what is wrong with it. */
struct upcoming {
    struct buffer path;
    bool loaded;
    struct picture picture;
    uint64_t file_size;
};

/* An operand that is a folder, and what came of listing it. */
struct listed_folder {
    size_t index;
    struct source *source; /* NULL once it has been taken, or if there is an error */
    struct error error;
};

struct in_turn {
    struct source source; /* `inner` is the current operand, unless that was loaded */
    struct read_options options;
    char *const *names;
    size_t count;
    struct listed_folder *listed; /* in the order of the names */
    size_t listed_count;
    size_t listed_taken;

    const char *folder_path; /* of all the names, or NULL */
    struct folder folder;
    struct phrase camera;
    int64_t frames;

    struct queue *queue;
    struct upcoming *slots;
    size_t queued;
    size_t opened;
    size_t skipped;
    int64_t skipped_frames;
    bool started;       /* the current operand has given an item, which cannot be taken back */
    struct piece piece; /* what has not been given of a loaded picture */
};

static void load(void *context, unsigned slot)
{
    const struct in_turn *files = context;
    struct upcoming *file = &files->slots[slot];
    const char *path = (const char *)file->path.data;
    struct stat status;

    file->loaded = false;
    if (files->options.raw || !path_suggests_still(path) || stat(path, &status) < 0 ||
        !S_ISREG(status.st_mode))
        return;

    struct input *input = input_open(path);
    file->loaded = input && still_load(input, &file->picture) > 0;
    file->file_size = (uint64_t)status.st_size;
    input_close(input);
}

static int fill_queue(struct in_turn *files)
{
    const char *folder = files->folder_path ? files->folder_path : "";
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";

    while (files->queued < files->count && queue_length(files->queue) < queue_slots(files->queue)) {
        struct buffer *path = &files->slots[queue_vacancy(files->queue)].path;

        path->size = 0;
        if (buffer_print(path, "%s%s%s", folder, slash, files->names[files->queued++]) < 0)
            return -1;
        queue_submit(files->queue);
    }
    return 0;
}

static int give_loaded(struct in_turn *files, const struct upcoming *file, enum item *item)
{
    struct source *source = &files->source;

    *item = ITEM_RECORD;
    source->name = (const char *)file->path.data;
    source->records = 1;
    files->piece = piece_of_memory(file->picture.pixels.data, file->picture.pixels.size);
    if (files->options.meter)
        atomic_fetch_add_explicit(files->options.meter, file->file_size, memory_order_relaxed);
    if (image_to_record(&file->picture.image, &source->record) < 0)
        return -1;
    return tags_set_text(&source->record.tags, "source", source->name);
}

int files_skip_bad(const struct read_options *options)
{
    if (!options->skip_bad || error_last()->kind != ERROR_DATA)
        return -1;
    warning("%s; skipped", error_last()->text);
    return 0;
}

/* Opens the name whose turn has come. */
static struct source *open_operand(struct in_turn *files, const char *path)
{
    if (files->listed_taken < files->listed_count &&
        files->listed[files->listed_taken].index == files->opened - 1) {
        struct listed_folder *folder = &files->listed[files->listed_taken++];
        struct source *source = folder->source;

        folder->source = NULL;
        if (!source)
            *error_last() = folder->error;
        return source;
    }
    if (files->options.raw || !operand_is_folder(path))
        return operand_open_whole(path, &files->options);
    error_set(ERROR_DATA, "found a folder that was not there at the start");
    error_locate("%s", path);
    return NULL;
}

/* Leaves *item at ITEM_END if the file is empty or skipped. */
static int open_next(struct in_turn *files, enum item *item)
{
    struct source *source = &files->source;

    files->started = false;
    source->name = NULL;
    source_free(source->inner);
    source->inner = NULL;
    if (fill_queue(files) < 0)
        return -1;

    const struct upcoming *file = &files->slots[queue_collect(files->queue)];
    files->opened++;
    if (file->loaded)
        return give_loaded(files, file, item);
    source->inner = open_operand(files, (const char *)file->path.data);
    files->started = source->inner && source_pass_next(source, item) == 0;
    if (files->started)
        return 0;
    if (files_skip_bad(&files->options) < 0)
        return -1;
    *item = ITEM_END;
    source->name = NULL;
    files->frames++;
    files->skipped_frames += path_suggests_still((const char *)file->path.data);
    return ++files->skipped < files->count ? 0 : fail("none of the files could be read");
}

static int next(struct source *source, enum item *item)
{
    struct in_turn *files = (struct in_turn *)source;

    *item = ITEM_END;
    if (files->started && source_pass_next(source, item) < 0)
        return -1;
    while (*item == ITEM_END && files->opened < files->count) {
        if (open_next(files, item) < 0)
            return -1;
    }
    if (*item != ITEM_RECORD || !files->folder_path)
        return 0;
    if (tags_set_text(&source->record.tags, "camera", files->camera.text) < 0)
        return -1;
    return tags_set_integer(&source->record.tags, "frame", files->frames++);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct in_turn *files = (struct in_turn *)source;

    if (source->inner)
        return source_pass_piece(source, piece);
    *piece = files->piece;
    files->piece.size = 0;
    return 0;
}

static void release(struct source *source)
{
    struct in_turn *files = (struct in_turn *)source;
    unsigned slots = files->slots ? queue_slots(files->queue) : 0;

    /* The operand refers to its path. */
    source_free(source->inner);
    source->inner = NULL;
    queue_free(files->queue);
    for (unsigned i = 0; i < slots; i++) {
        buffer_free(&files->slots[i].path);
        picture_free(&files->slots[i].picture);
    }
    free(files->slots);
    for (size_t i = 0; i < files->listed_count; i++)
        source_free(files->listed[i].source);
    free(files->listed);
    folder_free(&files->folder);
}

static struct in_turn *new_in_turn(struct read_options options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct in_turn *files = source_new(&ops, sizeof *files, NULL, NULL);

    if (files)
        files->options = options;
    return files;
}

/* Frees `files` on failure. */
static struct source *set_names(struct in_turn *files, char *const *names, size_t count)
{
    unsigned stills = 0;

    for (size_t i = 0; i < count && stills < files->options.threads; i++)
        stills += path_suggests_still(names[i]);
    files->names = names;
    files->count = count;
    files->queue = queue_new(stills, load, files);
    files->slots = files->queue ? allocate(queue_slots(files->queue), sizeof *files->slots) : NULL;
    if (files->slots)
        return &files->source;
    source_free(&files->source);
    return NULL;
}

/* The error of a folder that cannot be listed waits for its turn. */
static int list_folders(struct in_turn *files, char *const *operands, size_t count)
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

struct read_options files_options(char *const *operands, size_t count,
                                  const struct read_options *options)
{
    struct read_options batch = *options;

    for (size_t i = 0; i < count && batch.skip_bad && !batch.raw && !batch.pictures_only; i++)
        batch.pictures_only =
            path_is_still(operands[i]) > 0 || (count > 1 && folder_size(operands[i]) > 0);
    return batch;
}

struct source *files_in_turn(char *const *operands, size_t count,
                             const struct read_options *options)
{
    struct in_turn *files = new_in_turn(files_options(operands, count, options));

    if (!files)
        return NULL;
    if (list_folders(files, operands, count) < 0) {
        source_free(&files->source);
        return NULL;
    }
    return set_names(files, operands, count);
}

int64_t files_skipped_frames(const struct source *files)
{
    return ((const struct in_turn *)files)->skipped_frames;
}

size_t files_current(const struct source *files)
{
    return ((const struct in_turn *)files)->opened - 1;
}

struct source *files_in_folder(const char *path, const struct read_options *options)
{
    struct in_turn *files = new_in_turn(*options);

    if (!files)
        return NULL;
    if (folder_list(&files->folder, path) < 0) {
        error_locate("%s", path);
        source_free(&files->source);
        return NULL;
    }
    files->options.pictures_only = true;
    files->source.name = path;
    files->folder_path = path;
    files->camera = folder_name(path);
    return set_names(files, files->folder.names, files->folder.count);
}
