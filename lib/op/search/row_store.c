#include "op/search/row_store.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/io.h"

#define MEMORY_LIMIT (8 * MIB)
#define STEP_SIZE MIB

enum {
    MOST_FILES = 128 /* that stay open, of the 1024 that a process usually may have */
};

struct stored_part {
    uint64_t first; /* row */
    enum dtype dtype;
    struct input *file; /* NULL if the rows were copied */
    uint64_t offset;    /* in that file, or among the copies */
};

static int add_part(struct row_store *store, struct stored_part part)
{
    if (!store->parts || store->part_count == store->part_capacity) {
        size_t capacity = 2 * store->part_capacity + 1;
        struct stored_part *parts = reallocarray(store->parts, capacity, sizeof *parts);

        if (!parts)
            return fail_memory();
        store->parts = parts;
        store->part_capacity = capacity;
    }
    store->parts[store->part_count++] = part;
    return 0;
}

static int keep_in_place(struct row_store *store, enum dtype dtype, const struct piece *piece)
{
    struct input *file = input_part(piece->input, piece->size);

    if (!file ||
        add_part(store, (struct stored_part){store->rows, dtype, file, file->position}) < 0) {
        input_close(file);
        return -1;
    }
    store->files++;
    return piece_skip(piece);
}

static int copy_piece(struct row_store *store, const struct piece *piece)
{
    struct buffer *memory = &store->memory;

    store->copied += piece->size;
    if (piece_append(piece, memory) < 0)
        return -1;
    if (!store->spill.opened && memory->size <= MEMORY_LIMIT)
        return 0;
    if (spill_open(&store->spill) < 0 ||
        output_write(&store->spill.output, memory->data, memory->size) < 0)
        return -1;
    memory->size = 0;
    return 0;
}

/* Copies `piece` and the rest of the payload. Copies of one type in succession are one part. */
static int copy_payload(struct row_store *store, struct source *source, struct piece piece)
{
    const struct stored_part *last =
        store->part_count ? &store->parts[store->part_count - 1] : NULL;
    enum dtype dtype = source->record.dtype;
    struct buffer runs = {0};
    int status =
        last && !last->file && last->dtype == dtype
            ? 0
            : add_part(store, (struct stored_part){store->rows, dtype, NULL, store->copied});

    for (struct piece front; status == 0 && piece.size > 0;) {
        if (piece_split(&piece, size_min(piece.size, STEP_SIZE), &runs, &front) < 0 ||
            copy_piece(store, &front) < 0 ||
            (piece.size == 0 && source_piece(source, UINT64_MAX, &piece) < 0))
            status = -1;
    }
    buffer_free(&runs);
    return status;
}

int row_store_add(struct row_store *store, struct source *source, size_t width)
{
    const struct record *record = &source->record;
    uint64_t copied = store->copied;
    struct piece piece;

    store->width = width;
    store->largest_row_size = size_max(store->largest_row_size, width * dtype_size(record->dtype));
    if (source_piece(source, UINT64_MAX, &piece) < 0)
        return -1;
    if (piece.size == 0)
        return 0;

    bool in_place = piece.kind == PIECE_INPUT && input_is_direct(piece.input) &&
                    piece.size == record_size(record) && piece.size > STEP_SIZE &&
                    store->files < MOST_FILES;
    if ((in_place ? keep_in_place(store, record->dtype, &piece)
                  : copy_payload(store, source, piece)) < 0)
        return -1;
    store->rows +=
        (in_place ? piece.size : store->copied - copied) / dtype_size(record->dtype) / width;
    return 0;
}

/* The last part that starts at or before a row. */
static size_t find_part(const struct row_store *store, uint64_t row)
{
    size_t low = 0;

    for (size_t high = store->part_count; high - low > 1;) {
        size_t middle = (low + high) / 2;

        if (store->parts[middle].first <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static int read_file(const struct input *file, uint64_t offset, size_t size, size_t alignment,
                     struct block *block)
{
    if (size >= BLOCK_MAP_THRESHOLD && offset % alignment == 0 &&
        block_map(block, file->file, offset, size))
        return 0;
    if (buffer_prepare(&block->memory, size, 1) < 0)
        return -1;
    block->data = block->memory.data;
    block->size = size;
    if (io_read_at(file->fd, block->memory.data, size, offset) < 0 ||
        input_check_unchanged(file) < 0)
        return fail_at("%s", file->name);
    return 0;
}

int row_store_read(struct row_store *store, uint64_t first, size_t most, struct block *block,
                   struct search_rows *rows)
{
    size_t index = find_part(store, first);
    const struct stored_part *part = &store->parts[index];
    uint64_t end = index + 1 < store->part_count ? part[1].first : store->rows;
    size_t element_size = dtype_size(part->dtype);
    size_t row_size = store->width * element_size;
    uint64_t offset = part->offset + (first - part->first) * row_size;

    if (store->spill.opened && !store->spilled) {
        buffer_free(&store->memory);
        if (!(store->spilled = spill_read_all(&store->spill)))
            return -1;
    }
    block_release(block);
    *rows = (struct search_rows){NULL, part->dtype, size_min(most, end - first), first};

    const struct input *file = part->file ? part->file : store->spilled;
    if (file ? read_file(file, offset, rows->count * row_size, element_size, block) < 0
             : buffer_append(&block->memory, store->memory.data + offset, rows->count * row_size) <
                   0)
        return -1;
    rows->data = file ? block->data : block->memory.data;
    return 0;
}

int row_store_hash(struct row_store *store, uint64_t *hash)
{
    struct block block = {0};
    struct search_rows rows = {0};
    int status = 0;

    for (uint64_t first = 0; status == 0 && first < store->rows; first += rows.count) {
        status = row_store_read(store, first, size_div_up(STEP_SIZE / DTYPE_MAX_SIZE, store->width),
                                &block, &rows);
        for (size_t i = 0; status == 0 && i < rows.count; i++) {
            *hash = hash_bytes(hash_number(*hash, rows.dtype),
                               search_rows_part(rows, store->width, i, 1).data,
                               store->width * dtype_size(rows.dtype));
        }
    }
    block_free(&block);
    return status;
}

void row_store_clear(struct row_store *store)
{
    for (size_t i = 0; i < store->part_count; i++)
        input_close(store->parts[i].file);
    input_close(store->spilled);
    spill_free(&store->spill);
    store->spilled = NULL;
    store->rows = store->copied = 0;
    store->part_count = store->files = store->memory.size = 0;
}

void row_store_free(struct row_store *store)
{
    row_store_clear(store);
    free(store->parts);
    buffer_free(&store->memory);
}
