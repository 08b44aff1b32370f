#include "stream/stored_payload.h"

#include <string.h>

#include "base/hash.h"
#include "base/io.h"
#include "stream/spill.h"

#define MEMORY_LIMIT (16 * MIB)

/* Part of every fingerprint that has a side input: changing it makes stored shards foreign to new
 * ones. */
#define HASH_STEP (256 * KIB)

/* A payload while it is being stored. */
struct filling {
    struct stored_payload *stored;
    struct spill spill;
    struct spill_range range;
    struct buffer scratch;
};

static void empty(struct stored_payload *stored)
{
    input_close(stored->file);
    stored->file = NULL;
    stored->memory.size = 0;
    stored->size = 0;
}

static bool lies_in_file(const struct piece *piece)
{
    return piece->kind == PIECE_INPUT && input_is_direct(piece->input) &&
           piece->size > BLOCK_MAP_THRESHOLD;
}

static int keep_in_place(struct stored_payload *stored, const struct piece *piece)
{
    stored->size = piece->size;
    stored->file = input_part(piece->input, piece->size);
    return stored->file ? piece_skip(piece) : -1;
}

static int spill_memory(struct filling *filling)
{
    struct buffer *memory = &filling->stored->memory;
    size_t size = memory->size;

    if (!filling->spill.opened && spill_begin(&filling->spill, &filling->range) < 0)
        return -1;
    memory->size = 0;
    return output_write(&filling->spill.output, memory->data, size);
}

static int add_piece(struct filling *filling, struct piece rest)
{
    struct buffer *memory = &filling->stored->memory;

    filling->stored->size += rest.size;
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
            filling->stored->file = spill_read(spill, filling->range, spill->output.name);
        status = filling->stored->file ? 0 : -1;
        buffer_free(&filling->stored->memory);
    }
    spill_free(spill);
    buffer_free(&filling->scratch);
    return status;
}

int stored_payload_take_piece(struct stored_payload *stored, const struct piece *piece)
{
    struct filling filling = {.stored = stored};

    empty(stored);
    if (lies_in_file(piece))
        return keep_in_place(stored, piece);
    return finish_filling(&filling, add_piece(&filling, *piece));
}

int stored_payload_take(struct stored_payload *stored, struct source *source)
{
    struct filling filling = {.stored = stored};
    struct piece piece;
    int status;

    empty(stored);
    while ((status = source_piece(source, UINT64_MAX, &piece)) == 0 && piece.size > 0) {
        bool whole = piece.size == record_size(&source->record);

        status = whole && lies_in_file(&piece) ? keep_in_place(stored, &piece)
                                               : add_piece(&filling, piece);
        if (status < 0)
            break;
    }
    return finish_filling(&filling, status);
}

int stored_payload_read(const struct stored_payload *stored, uint64_t offset, size_t size,
                        void *data)
{
    const struct input *file = stored->file;

    if (file && (io_read_at(file->fd, data, size, file->position + offset) < 0 ||
                 input_check_unchanged(file) < 0))
        return fail_at("%s", file->name);
    if (!file && size > 0)
        memcpy(data, stored->memory.data + offset, size);
    return 0;
}

int stored_payload_hash(const struct stored_payload *stored, uint64_t *hash)
{
    struct buffer part = {0};
    int status = buffer_reserve(&part, size_min(stored->size, HASH_STEP));

    for (uint64_t at = 0; status == 0 && at < stored->size; at += HASH_STEP) {
        size_t size = size_min(stored->size - at, HASH_STEP);

        status = stored_payload_read(stored, at, size, part.data);
        if (status == 0)
            *hash = hash_bytes(*hash, part.data, size);
    }
    buffer_free(&part);
    return status;
}

void stored_payload_free(struct stored_payload *stored)
{
    empty(stored);
    buffer_free(&stored->memory);
}
