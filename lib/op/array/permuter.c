#include "op/array/permuter.h"

#include <string.h>

#include "kernels/cpu/permute.h"
#include "stream/spool.h"

/* Rows up to this size are permuted in memory, about BLOCK_SIZE at a time. */
#define LONGEST_ROW (16 * MIB)
#define BLOCK_SIZE (256 * KIB)

int permuter_start(struct permuter *permuter, struct source *in, const unsigned *axes)
{
    uint64_t row_size = record_row_size(&in->record);

    permuter->in = in;
    memcpy(permuter->axes, axes, in->record.shape.rank * sizeof *axes);
    permuter->by_rows = axes[0] == 0 && row_size > 0 && row_size <= LONGEST_ROW;
    permuter->stashed = false;
    return permuter->by_rows ? 0 : spool_settle(in);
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

int permuter_piece(struct permuter *permuter, struct piece *piece)
{
    const struct record *record = &permuter->in->record;

    if (permuter->by_rows)
        return next_rows(permuter, piece);
    if (!permuter->stashed) {
        if (stash_payload(&permuter->reorder.stash, permuter->in) < 0)
            return -1;
        reorder_start(&permuter->reorder, record->dtype, &record->shape, permuter->axes);
        permuter->stashed = true;
    }
    return reorder_piece(&permuter->reorder, piece);
}

void permuter_free(struct permuter *permuter)
{
    block_free(&permuter->rows);
    buffer_free(&permuter->permuted);
    reorder_free(&permuter->reorder);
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
