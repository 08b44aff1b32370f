/* The steps that leave every element in its place. */
#include "kernels/array/convert_check.h"
#include "op/array/element.h"
#include "op/array/retype.h"
#include "op/array/steps.h"

enum {
    PIECE_LENGTH = 64 * 1024 /* elements: both forms of a piece stay in the level 2 cache */
};

struct conversion {
    struct source source;
    struct retyping retyping;
    uint64_t offset; /* of the record's next piece, in elements */
    struct block block;
    struct buffer converted;
};

static int next_converted(struct source *source, enum item *item)
{
    struct conversion *step = (struct conversion *)source;
    struct record *record = &source->record;

    step->offset = 0;
    if (source_pass_next(source, item) < 0)
        return -1;
    if (*item != ITEM_RECORD || record->dtype == step->retyping.to)
        return 0;
    retyping_start(&step->retyping, record, source->name);
    return record_require_array(&source->inner->record);
}

static size_t stored_count(const struct piece *piece, enum dtype dtype)
{
    return (piece->kind == PIECE_RUNS ? piece_values_size(piece) : piece->size) / dtype_size(dtype);
}

static struct phrase stored_phrase(const struct conversion *step, const struct piece *piece,
                                   size_t index)
{
    const struct record *record = &step->source.inner->record;

    return element_phrase(record->dtype, piece->data, index, &record->shape,
                          step->offset + element_offset(piece, index));
}

static int convert_values(struct conversion *step, const struct piece *piece)
{
    struct retyping *retyping = &step->retyping;
    size_t count = stored_count(piece, retyping->from);

    if (buffer_prepare(&step->converted, count, dtype_size(retyping->to)) < 0)
        return -1;

    size_t fitting = retyping_convert(retyping, step->converted.data, piece->data, count);
    return fitting < count ? retyping_fail(retyping, stored_phrase(step, piece, fitting)) : 0;
}

static int piece_converted(struct source *source, struct piece *piece)
{
    struct conversion *step = (struct conversion *)source;
    struct source *in = source->inner;
    size_t from_size = dtype_size(in->record.dtype);
    size_t to_size = dtype_size(step->retyping.to);

    if (in->record.dtype == step->retyping.to)
        return source_pass_piece(source, piece);
    if (source_take_piece(in, PIECE_LENGTH, &step->block, piece) < 0)
        return -1;
    if (convert_values(step, piece) < 0)
        return source_locate(in);
    step->offset += piece->size / from_size;
    piece->size = piece->size / from_size * to_size;
    piece->data = step->converted.data;
    piece->element_size = to_size;
    return 0;
}

static void release(struct source *source)
{
    struct conversion *step = (struct conversion *)source;

    block_free(&step->block);
    buffer_free(&step->converted);
}

struct source *step_dtype(struct source *in, enum dtype dtype, bool saturate, enum isa isa)
{
    static const struct source_ops ops = {next_converted, piece_converted, release};
    struct conversion *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->retyping = (struct retyping){dtype, saturate, isa};
    return &step->source;
}

static int next_checked(struct source *source, enum item *item)
{
    ((struct conversion *)source)->offset = 0;
    return source_pass_next(source, item);
}

static int piece_checked(struct source *source, struct piece *piece)
{
    struct conversion *step = (struct conversion *)source;
    enum dtype dtype = source->record.dtype;

    if (dtype != DTYPE_I64 && dtype != DTYPE_U64)
        return source_pass_piece(source, piece);
    if (source_take_piece(source->inner, PIECE_LENGTH, &step->block, piece) < 0)
        return -1;

    size_t count = stored_count(piece, dtype);
    size_t rounded = convert_find_rounded(dtype, piece->data, count);
    if (rounded < count)
        return element_fail_rounded(stored_phrase(step, piece, rounded));
    step->offset += piece->size / dtype_size(dtype);
    return 0;
}

struct source *step_require_f64(struct source *in)
{
    static const struct source_ops ops = {next_checked, piece_checked, release};

    return in ? source_new(&ops, sizeof(struct conversion), NULL, in) : NULL;
}

struct storage {
    struct source source;
    bool sparse;
};

static int next_stored(struct source *source, enum item *item)
{
    int status = source_pass_next(source, item);

    source->record.sparse = ((struct storage *)source)->sparse;
    return status;
}

struct source *step_sparse(struct source *in, bool sparse)
{
    static const struct source_ops ops = {next_stored, source_pass_piece, NULL};
    struct storage *step = in ? source_new(&ops, sizeof *step, NULL, in) : NULL;

    if (!step)
        return NULL;
    step->sparse = sparse;
    return &step->source;
}
