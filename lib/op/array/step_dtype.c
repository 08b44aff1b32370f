/* The steps that leave every element in its place. */
#include "kernels/array/convert.h"
#include "kernels/array/convert_check.h"
#include "op/array/element.h"
#include "op/array/meaning.h"
#include "op/array/steps.h"

enum {
    PIECE_LENGTH = 64 * 1024, /* elements: both forms of a piece stay in the level 2 cache */
    STEP = 2048               /* converted and then checked within the level 1 cache */
};

struct conversion {
    struct source source;
    enum dtype dtype;
    bool saturate;
    enum isa isa;
    bool warned;
    bool has_pixels; /* the current record */
    uint64_t offset; /* of its next piece, in elements */
    struct block block;
    struct buffer converted;
};

/* A frame number alone does not make an image: --unstack gives one to any row. Floats have often
 * lost their tags earlier in a pipeline, so for them it is enough that the new type is one for
 * pixels. */
static bool holds_pixels(const struct record *record, enum dtype to)
{
    const struct tags *tags = &record->tags;

    if (tags_has(tags, "columns"))
        return false;
    if (dtype_is_float(record->dtype) && (to == DTYPE_U8 || to == DTYPE_U16))
        return true;
    return tags_has(tags, "pixfmt") ||
           (meaning_image(record).y < MAX_RANK &&
            (meaning_axis(record, "y") < MAX_RANK || tags_has(tags, "view")));
}

static int next_converted(struct source *source, enum item *item)
{
    struct conversion *step = (struct conversion *)source;
    struct record *record = &source->record;

    step->offset = 0;
    if (source_pass_next(source, item) < 0)
        return -1;
    if (*item != ITEM_RECORD || record->dtype == step->dtype)
        return 0;
    step->has_pixels = holds_pixels(record, step->dtype);
    meaning_retype(record, step->dtype);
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

/* Returns `count`, or the index of a value that does not fit and may not saturate. */
static size_t convert_checked(struct conversion *step, void *out, const void *in, size_t count)
{
    enum dtype from = step->source.inner->record.dtype;
    enum dtype to = step->dtype;
    bool lost_nan = convert(step->isa, to, out, from, in, count);

    if (step->saturate || dtype_is_float(to))
        return count;
    if (!step->has_pixels)
        return convert_find_out_of_range(step->isa, to, from, in, count);
    if (lost_nan && !step->warned) {
        warning("%s: NaN becomes 0 in %s", step->source.name, dtype_name(to));
        step->warned = true;
    }
    return count;
}

static int convert_values(struct conversion *step, const struct piece *piece)
{
    enum dtype from = step->source.inner->record.dtype;
    size_t count = stored_count(piece, from);
    size_t to_size = dtype_size(step->dtype);

    if (buffer_prepare(&step->converted, count, to_size) < 0)
        return -1;
    for (size_t at = 0; at < count; at += STEP) {
        size_t length = size_min(count - at, STEP);
        size_t fitting = convert_checked(step, step->converted.data + at * to_size,
                                         (const char *)piece->data + at * dtype_size(from), length);

        if (fitting < length)
            return fail("found %s, which does not fit %s: use another type, or --saturate",
                        stored_phrase(step, piece, at + fitting).text, dtype_name(step->dtype));
    }
    return 0;
}

static int piece_converted(struct source *source, struct piece *piece)
{
    struct conversion *step = (struct conversion *)source;
    struct source *in = source->inner;
    size_t from_size = dtype_size(in->record.dtype);
    size_t to_size = dtype_size(step->dtype);

    if (in->record.dtype == step->dtype)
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
    step->dtype = dtype;
    step->saturate = saturate;
    step->isa = isa;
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
