#include "stream/source.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "stream/wire.h"

/* How long source_take waits to fill a block from a pipe. Long enough to ride out the gaps between
 * network packets, and too short for a person to notice. */
#define FILL_WAIT_SECONDS 0.02

/* Once this much of a unit has arrived, the rest is assumed to follow soon. */
#define UNIT_WAIT_SIZE (32 * KIB)

/* Between pieces, fewer bytes than this may be only the padding of the last one. */
#define PIECE_WAIT_SIZE WIRE_ALIGNMENT

void *source_new(const struct source_ops *ops, size_t size, struct input *input,
                 struct source *inner)
{
    struct source *source = allocate(1, size);

    if (!source) {
        input_close(input);
        source_free(inner);
        return NULL;
    }
    source->ops = ops;
    source->input = input;
    source->inner = inner;
    if (input)
        source->name = input->name;
    else if (inner)
        source->name = inner->name;
    return source;
}

void source_free(struct source *source)
{
    if (!source)
        return;
    if (source->ops->release)
        source->ops->release(source);
    source_free(source->payload.replacement);
    source_free(source->inner);
    input_close(source->input);
    record_free(&source->record);
    block_free(&source->peeked);
    buffer_free(&source->scratch);
    free(source);
}

static int leave_record(struct source *source)
{
    const struct payload *payload = &source->payload;

    if (source_skip(source, UINT64_MAX) < 0 || (source->input && block_check_faults() < 0))
        return -1;
    source_free(payload->replacement);
    source->payload = (struct payload){0};
    source->in_record = false;
    return 0;
}

void source_repeat(struct source *source, enum item item)
{
    source->repeating = true;
    source->repeated = item;
}

int source_next(struct source *source, enum item *item)
{
    if (source->repeating) {
        source->repeating = false;
        *item = source->repeated;
        return 0;
    }
    if (source->in_record && leave_record(source) < 0)
        return -1;
    record_clear(&source->record);
    if (source->ops->next(source, item) < 0)
        return -1;
    if (*item == ITEM_SHARD_OPEN || *item == ITEM_SHARD_CLOSE)
        source->in_shard = *item == ITEM_SHARD_OPEN;
    if (*item != ITEM_RECORD)
        return 0;

    source->in_record = true;
    source->records += source->input != NULL;
    if (record_check(&source->record) < 0)
        return -1;
    if (source->record.open && record_row_size(&source->record) == 0)
        return fail("found an open record with empty rows, which cannot be counted");
    return 0;
}

int source_mirror(struct source *source, const struct source *from, enum item item)
{
    source->name = from->name;
    source->records = from->records;
    source->shard = from->shard;
    return item == ITEM_RECORD ? record_copy(&source->record, &from->record) : 0;
}

int source_pass_next(struct source *source, enum item *item)
{
    if (source_next(source->inner, item) < 0)
        return source_locate(source->inner);
    return source_mirror(source, source->inner, *item);
}

int source_pass_piece(struct source *source, struct piece *piece)
{
    return source_piece(source->inner, UINT64_MAX, piece);
}

int source_input_piece(struct source *source, struct piece *piece)
{
    *piece = piece_of_input(source->input, record_size(&source->record) - source->payload.fetched);
    return 0;
}

int source_locate(const struct source *source)
{
    if (source->input)
        input_explain_error(source->input);
    if (!source->name)
        return -1;
    if (source->in_shard)
        return fail_at("%s: shard %" PRIu64, source->name, source->shard.index);
    if (source->in_record && source->records > 0)
        return fail_at("%s: record %" PRIu64, source->name, source->records - 1);
    return fail_at("%s", source->name);
}

static int check_total(const struct source *source)
{
    const struct record *record = &source->record;
    const struct payload *payload = &source->payload;

    if (record->open && payload->ended && payload->fetched % record_row_size(record) != 0)
        return fail("the payload ends inside a row of %s", record_phrase(record).text);
    if (!record->open && (payload->ended ? payload->fetched != record_size(record)
                                         : payload->fetched > record_size(record)))
        return fail("found %" PRIu64 " bytes of data, expected %" PRIu64 " for %s",
                    payload->fetched, record_size(record), record_phrase(record).text);
    return 0;
}

/* Afterwards the current piece is empty only if the payload has ended. */
static int refill(struct source *source)
{
    struct payload *payload = &source->payload;

    if (payload->piece.size > 0)
        return 0;
    payload->piece = payload->held;
    payload->held = (struct piece){0};
    if (payload->piece.size > 0 || payload->ended)
        return 0;

    payload->piece = (struct piece){0};
    if ((payload->replacement ? source_piece(payload->replacement, UINT64_MAX, &payload->piece)
                              : source->ops->piece(source, &payload->piece)) < 0)
        return -1;
    payload->ended = payload->piece.size == 0;
    /* An empty piece may name an input that was closed in looking for more. */
    if (payload->ended)
        payload->piece = (struct piece){0};
    if (!size_add(payload->fetched, payload->piece.size, &payload->fetched))
        return fail("found a payload of 2^63 bytes or more");
    return check_total(source);
}

int source_piece(struct source *source, uint64_t most, struct piece *piece)
{
    struct payload *payload = &source->payload;

    if (refill(source) < 0)
        return -1;
    uint64_t size = size_min(payload->piece.size, most);
    payload->consumed += size;
    return piece_split(&payload->piece, size, &source->scratch, piece);
}

int source_skip(struct source *source, uint64_t size)
{
    for (struct piece piece; size > 0; size -= piece.size) {
        if (source_piece(source, size, &piece) < 0 || piece_skip(&piece) < 0)
            return -1;
        if (piece.size == 0)
            break;
    }
    return 0;
}

int source_payload_ended(struct source *source, bool *ended)
{
    if (refill(source) < 0)
        return -1;
    *ended = source->payload.piece.size == 0;
    return 0;
}

uint64_t source_rows(const struct source *source)
{
    const struct record *record = &source->record;

    if (record->open)
        return source->payload.consumed / record_row_size(record);
    return record->shape.rank > 0 ? record->shape.dims[0] : 1;
}

/* Maps the next `size` bytes if they lie in a file and are large enough. Returns whether it did, or
 * -1. */
static int try_mapping(struct source *source, size_t size, struct block *block)
{
    struct payload *payload = &source->payload;
    struct input *input = payload->piece.input;

    if (size < BLOCK_MAP_THRESHOLD || size > payload->piece.size ||
        payload->piece.kind != PIECE_INPUT || !input_is_direct(input) ||
        input->position % dtype_size(source->record.dtype) != 0)
        return 0;
    if (input_expect(input, size) < 0)
        return -1;
    if (!block_map(block, input->file, input->position, size))
        return 0;
    return source_skip(source, size) < 0 ? -1 : 1;
}

/* Copies up to `most` bytes of the current piece, or of the next, to the end of a block. */
static int append_piece(struct source *source, size_t most, struct block *block)
{
    struct buffer *memory = &block->memory;
    struct piece piece;

    if (source_piece(source, most, &piece) < 0 || piece_append(&piece, memory) < 0)
        return -1;
    block->data = memory->data;
    block->size = memory->size;
    return 0;
}

static bool is_drained(const struct payload *payload)
{
    return payload->ended && payload->piece.size == 0 && payload->held.size == 0;
}

int source_fill(struct source *source, size_t size, struct block *block)
{
    const struct payload *payload = &source->payload;

    block_release(block);
    size = size_min(size, record_size(&source->record) - payload->consumed);
    if (size > 0 && refill(source) < 0)
        return -1;

    int mapped = try_mapping(source, size, block);
    if (mapped != 0)
        return mapped < 0 ? -1 : 0;
    while (block->size < size && !is_drained(payload)) {
        if (append_piece(source, size - block->size, block) < 0)
            return -1;
    }
    return 0;
}

int source_load(struct source *source, struct block *block)
{
    return source_fill(source, SIZE_MAX, block) < 0 ? -1 : refill(source);
}

/* How much more to read into a block that ends on a whole unit: as many units as have come from a
 * pipe by the deadline, which may be none, and all that fit from anything else. */
static int units_available(struct source *source, size_t unit, double deadline, size_t *size)
{
    const struct piece *piece = &source->payload.piece;

    if (!piece->input || piece->input->is_file)
        return 0;
    if (piece->kind != PIECE_INPUT) {
        *size = size_min(*size, size_round_down(piece->size, unit));
        return 0;
    }

    size_t wanted =
        piece->size > 0 ? size_min(size_min(unit, piece->size), UNIT_WAIT_SIZE) : PIECE_WAIT_SIZE;
    int ready = input_wait(piece->input, wanted, deadline - clock_seconds());
    if (ready < 0)
        return -1;
    size_t available = size_max(size_round_down(input_available(piece->input), unit), unit);
    *size = ready ? size_min(*size, available) : 0;
    return 0;
}

int source_take(struct source *source, size_t unit, size_t most, struct block *block)
{
    const struct payload *payload = &source->payload;
    uint64_t limit;
    double deadline = 0;

    block_release(block);
    if (refill(source) < 0)
        return -1;
    if (!size_mul(unit, most, &limit))
        limit = size_round_down(SIZE_LIMIT, unit);
    limit = size_min(limit, record_size(&source->record) - payload->consumed);

    size_t contiguous = size_round_down(size_min(limit, payload->piece.size), unit);
    int mapped = try_mapping(source, contiguous, block);
    if (mapped != 0)
        return mapped < 0 ? -1 : 0;

    while (block->size < limit && !is_drained(payload)) {
        size_t size = unit - block->size % unit;

        if (block->size > 0 && size == unit) {
            deadline = deadline > 0 ? deadline : clock_seconds() + FILL_WAIT_SECONDS;
            size = limit - block->size;
            if (units_available(source, unit, deadline, &size) < 0)
                return -1;
        }
        if (size == 0)
            break;
        if (append_piece(source, size, block) < 0)
            return -1;
    }
    return 0;
}

int source_take_piece(struct source *source, size_t most, struct block *block, struct piece *piece)
{
    const struct piece *current = &source->payload.piece;
    size_t element_size = dtype_size(source->record.dtype);

    if (refill(source) < 0)
        return -1;
    if (current->kind != PIECE_INPUT)
        return source_piece(source, current->kind == PIECE_RUNS ? UINT64_MAX : most * element_size,
                            piece);

    struct input *input = current->input;
    if (source_take(source, element_size, size_min(most, current->size / element_size), block) < 0)
        return -1;
    block_prefetch(block);
    *piece = piece_of_memory(block->data, block->size);
    piece->input = input;
    return 0;
}

int source_peek(struct source *source, size_t size, const void **data, size_t *count)
{
    struct payload *payload = &source->payload;
    struct block block = {0};

    if (payload->piece.kind != PIECE_MEMORY || payload->piece.size < size) {
        if (source_fill(source, size, &block) < 0) {
            block_free(&block);
            return -1;
        }
        block_free(&source->peeked);
        source->peeked = block;
        /* Whatever an earlier peek held back stays next, if this one did not reach it. */
        if (payload->held.size == 0)
            payload->held = payload->piece;
        payload->piece = piece_of_memory(block.data, block.size);
        payload->piece.input = payload->held.input;
        payload->consumed -= block.size;
    }
    *data = payload->piece.data;
    *count = size_min(size, payload->piece.size);
    return 0;
}

int source_confirm_size(struct source *source, uint64_t memory)
{
    const struct piece *piece = &source->payload.piece;
    uint64_t required = memory / INPUT_GROWTH_FACTOR;
    const void *data;
    size_t count;

    if (memory <= INPUT_UNCONFIRMED_SIZE || source->record.sparse)
        return 0;
    if (refill(source) < 0)
        return -1;
    if (piece->kind == PIECE_INPUT && piece->input->is_file && piece->size >= required)
        return input_expect(piece->input, piece->size);
    return source_peek(source, size_round_up(required, DTYPE_MAX_SIZE), &data, &count);
}
