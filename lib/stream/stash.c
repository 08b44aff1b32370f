#include "stream/stash.h"

#include <string.h>

#include "base/hash.h"
#include "base/io.h"
#include "stream/spill.h"

#define MEMORY_LIMIT (16 * MIB)

/* Part of every fingerprint that has a side input: changing it parts old shards from new ones. */
#define HASH_STEP (256 * KIB)

/* A stash on its way to being filled. */
struct filling {
    struct stash *stash;
    struct spill spill;
    struct spill_range range;
    struct buffer scratch;
};

static void empty(struct stash *stash)
{
    input_close(stash->file);
    stash->file = NULL;
    stash->memory.size = 0;
    stash->size = 0;
}

static bool lies_in_file(const struct piece *piece)
{
    return piece->kind == PIECE_INPUT && input_is_direct(piece->input) &&
           piece->size > BLOCK_MAP_THRESHOLD;
}

static int keep_in_place(struct stash *stash, const struct piece *piece)
{
    stash->size = piece->size;
    stash->file = input_part(piece->input, piece->size);
    return stash->file ? piece_skip(piece) : -1;
}

static int spill_memory(struct filling *filling)
{
    struct buffer *memory = &filling->stash->memory;
    size_t size = memory->size;

    if (!filling->spill.opened && spill_begin(&filling->spill, &filling->range) < 0)
        return -1;
    memory->size = 0;
    return output_write(&filling->spill.output, memory->data, size);
}

static int add_piece(struct filling *filling, struct piece rest)
{
    struct buffer *memory = &filling->stash->memory;

    filling->stash->size += rest.size;
    for (struct piece front; rest.size > 0;) {
        if (memory->size == MEMORY_LIMIT && spill_memory(filling) < 0)
            return -1;

        uint64_t step = size_min(rest.size, MEMORY_LIMIT - memory->size);
        if (piece_split(&rest, step, &filling->scratch, &front) < 0 ||
            piece_append(&front, memory) < 0)
            return -1;
    }
    return 0;
}

static int finish_filling(struct filling *filling, int status)
{
    struct spill *spill = &filling->spill;

    if (status == 0 && spill->opened) {
        if (spill_memory(filling) == 0 && spill_end(spill, &filling->range) == 0)
            filling->stash->file = spill_read(spill, filling->range, spill->output.name);
        status = filling->stash->file ? 0 : -1;
        buffer_free(&filling->stash->memory);
    }
    spill_free(spill);
    buffer_free(&filling->scratch);
    return status;
}

int stash_piece(struct stash *stash, const struct piece *piece)
{
    struct filling filling = {.stash = stash};

    empty(stash);
    if (lies_in_file(piece))
        return keep_in_place(stash, piece);
    return finish_filling(&filling, add_piece(&filling, *piece));
}

int stash_payload(struct stash *stash, struct source *source)
{
    struct filling filling = {.stash = stash};
    struct piece piece;
    int status;

    empty(stash);
    while ((status = source_piece(source, UINT64_MAX, &piece)) == 0 && piece.size > 0) {
        bool whole = piece.size == record_size(&source->record);

        status = whole && lies_in_file(&piece) ? keep_in_place(stash, &piece)
                                               : add_piece(&filling, piece);
        if (status < 0)
            break;
    }
    return finish_filling(&filling, status);
}

int stash_read(const struct stash *stash, uint64_t offset, size_t size, void *data)
{
    const struct input *file = stash->file;

    if (file && (io_read_at(file->fd, data, size, file->position + offset) < 0 ||
                 input_check_unchanged(file) < 0))
        return fail_at("%s", file->name);
    if (!file && size > 0)
        memcpy(data, stash->memory.data + offset, size);
    return 0;
}

int stash_hash(const struct stash *stash, uint64_t *hash)
{
    struct buffer part = {0};
    int status = buffer_reserve(&part, size_min(stash->size, HASH_STEP));

    for (uint64_t at = 0; status == 0 && at < stash->size; at += HASH_STEP) {
        size_t size = size_min(stash->size - at, HASH_STEP);

        status = stash_read(stash, at, size, part.data);
        if (status == 0)
            *hash = hash_bytes(*hash, part.data, size);
    }
    buffer_free(&part);
    return status;
}

void stash_free(struct stash *stash)
{
    empty(stash);
    buffer_free(&stash->memory);
}
