/* The steps that put named columns in the order of another record's. */
#include "op/array/columns.h"
#include "op/array/steps.h"

/* Bytes a piece: both its forms stay in the level 2 cache. */
#define PIECE_SIZE (256 * KIB)

struct reordering {
    struct source source;
    const struct record *model; /* may be `first` */
    struct record first;        /* that had names */
    bool moves;                 /* the columns of the current record */
    struct column_order order;
    struct block block;
    struct buffer rows;
};

static int plan_order(struct reordering *step)
{
    struct record *record = &step->source.record;
    struct column_names present = column_names_of(record);
    struct column_names wanted = column_names_of(step->model);
    bool is_required = step->model == &step->first;

    if (present.count < 2 || column_names_equal(present, wanted))
        return 0;
    if (wanted.count == 0)
        return is_required ? record_copy(&step->first, record) : 0;

    int paired =
        present.count == wanted.count ? column_order_find(&step->order, wanted, present) : 0;
    if (paired == 0 && is_required)
        return fail("found columns %s, which do not pair by name with %s of an earlier record",
                    column_names_phrase(present).text, column_names_phrase(wanted).text);
    step->moves = paired > 0;
    return step->moves ? tags_adopt(&record->tags, &step->model->tags, "columns") : paired;
}

static int next_reordered(struct source *source, enum item *item)
{
    struct reordering *step = (struct reordering *)source;
    struct source *in = source->inner;

    step->moves = false;
    if (source_pass_next(source, item) < 0)
        return -1;
    if (*item != ITEM_RECORD || !tags_has(&in->record.tags, "columns"))
        return 0;
    if (in->record.open && (column_names_settle(in) < 0 || source_mirror(source, in, *item) < 0))
        return source_locate(in);
    return plan_order(step) < 0 ? source_locate(in) : 0;
}

static int piece_reordered(struct source *source, struct piece *piece)
{
    struct reordering *step = (struct reordering *)source;
    size_t element_size = dtype_size(source->record.dtype);
    size_t row_size = step->order.width * element_size;

    if (!step->moves)
        return source_pass_piece(source, piece);
    if (source_take(source->inner, row_size, size_div_up(PIECE_SIZE, row_size), &step->block) < 0 ||
        buffer_prepare(&step->rows, step->block.size, 1) < 0)
        return -1;
    column_order_apply(&step->order, step->rows.data, step->block.data, element_size,
                       step->block.size / row_size);
    *piece = piece_of_memory(step->rows.data, step->rows.size);
    piece->input = source_live_input(source->inner);
    return 0;
}

static void release(struct source *source)
{
    struct reordering *step = (struct reordering *)source;

    record_free(&step->first);
    column_order_free(&step->order);
    block_free(&step->block);
    buffer_free(&step->rows);
}

struct source *step_columns_like(struct source *in, const struct record *model)
{
    static const struct source_ops ops = {next_reordered, piece_reordered, release};
    struct reordering *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->model = model;
    return &step->source;
}

struct source *step_same_columns(struct source *in, const struct record *first)
{
    struct reordering *step = (struct reordering *)step_columns_like(in, NULL);

    if (!step)
        return NULL;
    step->model = &step->first;
    if (first && record_copy(&step->first, first) < 0) {
        source_free(&step->source);
        return NULL;
    }
    return &step->source;
}
