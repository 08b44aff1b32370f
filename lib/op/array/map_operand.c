#include "op/array/map_operand.h"

#include "kernels/array/convert.h"
#include "kernels/array/convert_check.h"
#include "kernels/array/map_exact.h"
#include "op/array/element.h"
#include "op/array/map_precision.h"
#include "op/array/meaning.h"

/* A list as long as the axis named channel runs along that, wherever it is. */
struct shape map_operand_shape(const struct map_step *step, const struct record *record)
{
    unsigned channel = step->is_list ? meaning_axis(record, "channel") : MAX_RANK;
    struct shape shape = step->record.shape;

    if (channel < MAX_RANK && record->shape.dims[channel] == shape.dims[0]) {
        while (shape.rank < record->shape.rank - channel)
            shape.dims[shape.rank++] = 1;
    }
    return shape;
}

/* A single column, such as one of weights, goes with every column of a table that lacks its name.
 */
static bool pairs_by_position(struct column_names a, struct column_names b)
{
    size_t column;

    if (a.count == 0 || b.count == 0 || column_names_equal(a, b))
        return true;
    if (a.count == 1)
        return b.count == 1 || column_names_find(b, a.texts, &column) == 0;
    return b.count == 1 && column_names_find(a, b.texts, &column) == 0;
}

static int reorder(struct map_operand *operand, const struct map_step *step,
                   struct column_names wanted)
{
    struct column_names present = column_names_of(&step->record);
    size_t element_size = dtype_size(step->record.dtype);
    size_t rows = step->values.size / element_size / present.count;
    struct column_order order = {0};
    int status = column_order_find(&order, wanted, present);

    if (status == 0)
        status =
            fail("found columns %s, which do not pair by name with %s of %s",
                 column_names_phrase(wanted).text, column_names_phrase(present).text, step->word);
    if (status > 0)
        status = buffer_prepare(&operand->reordered, rows * wanted.count, element_size);
    if (status == 0) {
        column_order_apply(&order, operand->reordered.data, step->values.data, element_size, rows);
        status = buffer_append(&operand->paired_with, wanted.texts, wanted.size);
    }
    column_order_free(&order);
    return status;
}

int map_operand_pair(struct map_operand *operand, const struct map_step *step,
                     const struct record *record, struct column_names names)
{
    const struct column_names before = {(const char *)operand->paired_with.data,
                                        operand->paired_with.size};

    operand->shape = map_operand_shape(step, record);
    if (pairs_by_position(names, column_names_of(&step->record)))
        names = (struct column_names){0};
    else
        operand->shape.dims[operand->shape.rank - 1] = names.count;
    if (column_names_equal(names, before))
        return 0;
    operand->dtype = DTYPE_NONE;
    operand->paired_with.size = 0;
    return names.count > 0 ? reorder(operand, step, names) : 0;
}

static int split_values(struct map_operand *operand, enum dtype from, const void *values,
                        size_t count)
{
    struct buffer *high = &operand->high.converted;
    struct buffer *low = &operand->values.converted;

    if (buffer_prepare(high, count, sizeof(double)) < 0 ||
        buffer_prepare(low, count, sizeof(double)) < 0)
        return -1;
    exact_split((void *)high->data, (void *)low->data, from, values, count);
    operand->high.data = high->data;
    operand->values.data = low->data;
    return 0;
}

static int convert_values(struct map_operand *operand, const struct map_step *step, enum isa isa)
{
    const void *values = operand->paired_with.size ? operand->reordered.data : step->values.data;
    struct buffer *converted = &operand->values.converted;
    size_t count = shape_product(&operand->shape, 0);
    enum dtype from = step->record.dtype;

    operand->values.data = values;
    operand->high.data = NULL;
    operand->values.tiled.size = operand->high.tiled.size = 0;
    if (operand->is_split && map_step_whole_magnitude(step) > 0x1p32)
        return split_values(operand, from, values, count);
    if (from == operand->dtype)
        return 0;

    size_t rounded = step->has_large_integer ? convert_find_rounded(from, values, count) : count;
    if (rounded < count)
        return fail(
            "found %s in the operand %s, which f64 would change: only a leading add or sub "
            "on integers is exact; %s",
            element_phrase(from, values, rounded, &operand->shape, rounded).text, step->word,
            step->is_file ? "tcat --dtype f64 rounds it" : "with .0 after it, it is rounded");
    if (buffer_prepare(converted, count, dtype_size(operand->dtype)) < 0)
        return -1;
    convert(isa, operand->dtype, converted->data, from, values, count);
    operand->values.data = converted->data;
    return 0;
}

static int tile(const struct map_operand *operand, struct operand_values *part)
{
    size_t element_size = dtype_size(operand->dtype);

    while (part->data && part->tiled.size < operand->extent * element_size) {
        if (buffer_append(&part->tiled, part->data, operand->period * element_size) < 0)
            return -1;
    }
    return 0;
}

int map_operand_prepare(struct map_operand *operand, const struct map_step *step, enum isa isa,
                        const struct record *result, bool split)
{
    const struct broadcast *plan = &operand->plan;
    uint64_t count = shape_product(&operand->shape, 0);

    if (operand->dtype != result->dtype || operand->is_split != split) {
        operand->dtype = result->dtype;
        operand->is_split = split;
        if (convert_values(operand, step, isa) < 0)
            return -1;
    }
    operand->plan = broadcast_plan(&operand->shape, &result->shape);
    operand->period = count == 1 || (plan->strides[0] == 1 && plan->dims[0] == count) ? count : 0;
    operand->extent = count;
    if (operand->period < 2 || operand->period >= MAP_STRIP)
        return 0;
    operand->extent = size_round_up(MAP_STRIP, count) + count;
    return tile(operand, &operand->values) < 0 ? -1 : tile(operand, &operand->high);
}

void map_operand_apply(const struct map_operand *operand, const struct operand_values *part,
                       const struct map_loops *loops, enum map_op op, void *out, const void *in,
                       uint64_t offset, size_t count)
{
    size_t element_size = dtype_size(operand->dtype);
    const char *repeating =
        operand->extent > operand->period ? (const char *)part->tiled.data : part->data;
    double filled[MAP_STRIP];

    if (operand->period == 1) {
        loops->apply(op, out, in, count, part->data, true);
        return;
    }
    for (size_t at = 0, step; count > 0; count -= step, offset += step, at += step * element_size) {
        const void *operands = filled;

        step = size_min(count, MAP_STRIP);
        if (operand->period > 0) {
            uint64_t phase = offset % operand->period;

            step = size_min(count, operand->extent - phase);
            operands = repeating + phase * element_size;
        } else {
            broadcast_fill(&operand->plan, part->data, element_size, offset, step, filled);
        }
        loops->apply(op, (char *)out + at, (const char *)in + at, step, operands, false);
    }
}

void map_operand_free(struct map_operand *operand)
{
    buffer_free(&operand->paired_with);
    buffer_free(&operand->reordered);
    buffer_free(&operand->values.converted);
    buffer_free(&operand->values.tiled);
    buffer_free(&operand->high.converted);
    buffer_free(&operand->high.tiled);
}
