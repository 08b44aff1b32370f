#include "op/array/permuter.h"

#include <string.h>

#include "kernels/array/permute.h"
#include "stream/spool.h"

/* Rows up to this size are permuted in memory, about BLOCK_SIZE at a time. */
#define LONGEST_ROW (16 * MIB)
#define BLOCK_SIZE (256 * KIB)

/* A sparse record beyond this size would take too long, and too much of the disk, if made dense. A
 * smaller one may store most of its elements, and those would take too much memory to sort. */
#define LARGEST_DENSE GIB

/* Stored elements in a piece. */
enum {
    PIECE_ELEMENTS = 16 * 1024
};

int permuter_start(struct permuter *permuter, struct source *in, const unsigned *axes)
{
    const struct record *record = &in->record;
    uint64_t row_size = record_row_size(record);
    bool by_rows = axes[0] == 0 && row_size > 0 && row_size <= LONGEST_ROW;

    permuter->in = in;
    memcpy(permuter->axes, axes, record->shape.rank * sizeof *axes);
    permuter->loaded = false;
    if (!by_rows && spool_settle(in) < 0)
        return -1;
    if (record->sparse && !record->open && record_size(record) > LARGEST_DENSE)
        permuter->method = PERMUTE_SPARSE;
    else
        permuter->method = by_rows ? PERMUTE_ROWS : PERMUTE_STORED;
    return 0;
}

static int next_rows(struct permuter *permuter, struct piece *piece)
{
    const struct record *record = &permuter->in->record;
    uint64_t row_size = record_row_size(record);
    struct shape shape = record->shape;
    struct block *rows = &permuter->rows;

    if (source_take(permuter->in, row_size, size_div_up(BLOCK_SIZE, row_size), rows) < 0 ||
        buffer_prepare(&permuter->permuted, rows->size, 1) < 0)
        return -1;
    shape.dims[0] = rows->size / row_size;
    block_prefetch(rows);
    if (rows->size > 0)
        permute(permuter->permuted.data, rows->data, dtype_size(record->dtype), shape.rank,
                shape.dims, permuter->axes);
    *piece = piece_of_memory(permuter->permuted.data, rows->size);
    piece->input = source_live_input(permuter->in);
    return 0;
}

static int next_stored(struct permuter *permuter, struct piece *piece)
{
    const struct record *record = &permuter->in->record;

    if (!permuter->loaded) {
        if (stored_payload_take(&permuter->reorder.stored, permuter->in) < 0)
            return -1;
        reorder_start(&permuter->reorder, record->dtype, &record->shape, permuter->axes);
        permuter->loaded = true;
    }
    return reorder_piece(&permuter->reorder, piece);
}

static uint64_t permuted_offset(const struct shape *shape, const unsigned *axes, uint64_t offset)
{
    uint64_t index[MAX_RANK];
    uint64_t moved = 0;

    for (unsigned axis = shape->rank; axis-- > 0; offset /= shape->dims[axis])
        index[axis] = offset % shape->dims[axis];
    for (unsigned axis = 0; axis < shape->rank; axis++)
        moved = moved * shape->dims[axes[axis]] + index[axes[axis]];
    return moved;
}

/* A record that is to become sparse only when it is written still has all its zeros. */
static int scatter_segment(struct permuter *permuter, struct segment segment)
{
    static const unsigned char zero[DTYPE_MAX_SIZE];
    const struct record *record = &permuter->in->record;
    size_t size = dtype_size(record->dtype);

    for (size_t i = 0; i < segment.length; i++) {
        const void *value = (const char *)segment.data + i * size;

        if (memcmp(value, zero, size) == 0)
            continue;

        uint64_t offset = permuted_offset(&record->shape, permuter->axes, segment.offset + i);
        if (scatter_add(&permuter->scatter, offset, value, size) < 0)
            return -1;
    }
    return 0;
}

static int load_scatter(struct permuter *permuter)
{
    struct segment segment;

    scatter_clear(&permuter->scatter);
    segment_reader_start(&permuter->reader, permuter->in);
    do {
        if (segment_read(&permuter->reader, &segment) < 0 || scatter_segment(permuter, segment) < 0)
            return -1;
    } while (segment.length > 0);
    scatter_sort(&permuter->scatter);
    permuter->given = permuter->passed = 0;
    permuter->loaded = true;
    return 0;
}

static int next_runs(struct permuter *permuter, struct piece *piece)
{
    const struct record *record = &permuter->in->record;
    size_t size = dtype_size(record->dtype);

    if (!permuter->loaded && load_scatter(permuter) < 0)
        return -1;

    const struct scattered *elements = scatter_elements(&permuter->scatter);
    size_t count = scatter_count(&permuter->scatter);
    size_t last = size_min(permuter->given + PIECE_ELEMENTS, count);
    uint64_t end = last < count ? elements[last].offset : shape_product(&record->shape, 0);

    runs_clear(&permuter->runs);
    for (; permuter->given < last; permuter->given++) {
        const struct scattered *element = &elements[permuter->given];

        if (runs_append(&permuter->runs, element->offset - permuter->passed, 1, element->value,
                        size) < 0)
            return -1;
    }
    *piece = runs_piece(&permuter->runs, end - permuter->passed, size);
    permuter->passed = end;
    return 0;
}

int permuter_piece(struct permuter *permuter, struct piece *piece)
{
    if (permuter->method == PERMUTE_ROWS)
        return next_rows(permuter, piece);
    return permuter->method == PERMUTE_STORED ? next_stored(permuter, piece)
                                              : next_runs(permuter, piece);
}

void permuter_free(struct permuter *permuter)
{
    block_free(&permuter->rows);
    buffer_free(&permuter->permuted);
    reorder_free(&permuter->reorder);
    segment_reader_free(&permuter->reader);
    scatter_free(&permuter->scatter);
    runs_free(&permuter->runs);
}

struct permuted {
    struct source source;
    struct permuter permuter;
};

static int describe(struct source *source, enum item *item)
{
    const struct permuter *permuter = &((struct permuted *)source)->permuter;
    const struct record *record = &permuter->in->record;

    *item = ITEM_RECORD;
    source->record.dtype = record->dtype;
    source->record.open = record->open;
    source->record.sparse = permuter->method == PERMUTE_SPARSE;
    source->record.shape = shape_permuted(&record->shape, permuter->axes);
    return 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    return permuter_piece(&((struct permuted *)source)->permuter, piece);
}

static void release(struct source *source)
{
    permuter_free(&((struct permuted *)source)->permuter);
}

struct source *permuted_record(struct source *in, const unsigned *axes)
{
    static const struct source_ops ops = {describe, next_piece, release};
    struct permuted *permuted = source_new(&ops, sizeof *permuted, NULL, NULL);
    enum item item;

    if (!permuted)
        return NULL;
    if (permuter_start(&permuted->permuter, in, axes) < 0 ||
        source_next(&permuted->source, &item) < 0) {
        source_free(&permuted->source);
        return NULL;
    }
    return &permuted->source;
}
