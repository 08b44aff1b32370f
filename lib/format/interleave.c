#include <stdlib.h>

#include "format/files.h"
#include "format/operand.h"

struct camera {
    const char *operand;
    struct source *source;
    bool ended;
    int64_t frame; /* of the record at which the source stands */
    int64_t records;
};

struct interleaved {
    struct source source;
    const struct read_options *options;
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
    if (!tags_integers(tags, "frame", &camera->frame, 1) &&
        tags_set_integer(tags, "frame", camera->frame) < 0)
        return -1;
    if (!tags_has(tags, "camera"))
        return tags_set_text(tags, "camera", path_stem(camera->operand).text);
    return 0;
}

static int open_all(struct interleaved *files)
{
    for (struct camera *camera = files->cameras; camera < files->cameras + files->count; camera++) {
        camera->source = operand_open(camera->operand, files->options);
        if (!camera->source || advance(camera) < 0)
            return -1;
    }
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct interleaved *files = (struct interleaved *)source;
    struct camera *earliest = NULL;

    if ((files->current ? advance(files->current) : open_all(files)) < 0)
        return -1;
    for (struct camera *camera = files->cameras; camera < files->cameras + files->count; camera++) {
        if (!camera->ended && (!earliest || camera->frame < earliest->frame))
            earliest = camera;
    }
    *item = earliest ? ITEM_RECORD : ITEM_END;
    if (!earliest)
        return 0;
    files->current = earliest;
    return source_mirror(source, earliest->source, ITEM_RECORD);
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
}

struct source *files_interleaved(char *const *operands, size_t count,
                                 const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};

    if (count == 1)
        return files_in_turn(operands, count, options);

    struct interleaved *files =
        source_new(&ops, sizeof *files + count * sizeof files->cameras[0], NULL, NULL);
    if (!files)
        return NULL;
    files->options = options;
    files->count = count;
    for (size_t i = 0; i < count; i++)
        files->cameras[i].operand = operands[i];
    return &files->source;
}
