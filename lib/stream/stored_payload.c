#include "stream/stored_payload.h"

#include <string.h>

#include "base/hash.h"

#define MEMORY_LIMIT (16 * MIB)

/* Part of every fingerprint that has a side input: changing it makes stored shards foreign to new
 * ones. */
#define HASH_STEP (256 * KIB)

static void empty(struct stored_payload *stored)
{
    spill_free(&stored->spill);
    input_close(stored->file);
    stored->file = NULL;
    stored->memory.size = 0;
    stored->size = 0;
}

static bool lies_in_file(const struct piece *piece)
{
    return piece->kind == PIECE_INPUT && input_is_random_access(piece->input) &&
           piece->size > BLOCK_MAP_THRESHOLD;
}

static int keep_in_place(struct stored_payload *stored, const struct piece *piece)
{
    stored->size = piece->size;
    stored->file = input_part(piece->input, piece->size);
    return stored->file ? piece_skip(piece) : -1;
}

static int spill_memory(struct stored_payload *stored)
{
    size_t size = stored->memory.size;

    if (spill_open(&stored->spill) < 0)
        return -1;
    stored->memory.size = 0;
    return output_write(&stored->spill.output, stored->memory.data, size);
}

int stored_payload_append(struct stored_payload *stored, struct piece piece)
{
    struct buffer *memory = &stored->memory;

    stored->size += piece.size;
    for (struct piece front; piece.size > 0;) {
        if (memory->size == MEMORY_LIMIT && spill_memory(stored) < 0)
            return -1;

        uint64_t step = size_min(piece.size, MEMORY_LIMIT - memory->size);
        if (piece_split(&piece, step, &stored->scratch, &front) < 0 ||
            piece_append(&front, memory) < 0)
            return -1;
    }
    return 0;
}

int stored_payload_finish(struct stored_payload *stored)
{
    if (!stored->spill.opened)
        return 0;
    if (spill_memory(stored) == 0)
        stored->file = spill_read_all(&stored->spill);
    spill_free(&stored->spill);
    buffer_free(&stored->memory);
    return stored->file ? 0 : -1;
}

int stored_payload_take_piece(struct stored_payload *stored, const struct piece *piece)
{
    empty(stored);
    if (lies_in_file(piece))
        return keep_in_place(stored, piece);
    return stored_payload_append(stored, *piece) < 0 ? -1 : stored_payload_finish(stored);
}

int stored_payload_take(struct stored_payload *stored, struct source *source)
{
    empty(stored);
    for (struct piece piece; source_piece(source, UINT64_MAX, &piece) == 0;) {
        bool in_place = piece.size == record_size(&source->record) && lies_in_file(&piece);

        if (piece.size == 0)
            return stored_payload_finish(stored);
        if ((in_place ? keep_in_place(stored, &piece) : stored_payload_append(stored, piece)) < 0)
            break;
    }
    return -1;
}

int stored_payload_take_in_place(struct stored_payload *stored, struct source *source,
                                 uint64_t size)
{
    const struct piece *next = &source->payload.piece;
    struct piece piece;
    bool ended;

    empty(stored);
    if (source_payload_ended(source, &ended) < 0)
        return -1;
    if (!lies_in_file(next) || next->size < size)
        return 0;
    return source_piece(source, size, &piece) < 0 ? -1 : keep_in_place(stored, &piece);
}

int stored_payload_read(const struct stored_payload *stored, uint64_t offset, size_t size,
                        void *data)
{
    const struct input *file = stored->file;

    if (file && input_read_at(file, data, size, offset) < 0)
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
    buffer_free(&stored->scratch);
}
