#include "op/array/map_describe.h"

#include "op/array/meaning.h"

bool map_treats_rows_alike(const struct chain *chain, const struct record *record)
{
    unsigned rank = record->shape.rank;

    for (size_t i = 0; i < chain->count; i++) {
        const struct map_step *step = &chain->steps[i];
        struct shape shape = map_operand_shape(step, record);

        /* Whether a list runs along the channels is known only when all of them are there. */
        if (step->is_list && meaning_axis(record, "channel") == 0)
            return false;
        /* Nor do the names of a vector apply to a part of it. */
        if (rank == 1 && tags_has(&record->tags, "columns") && column_names_of(&step->record).count)
            return false;
        if (shape.rank > rank || (shape.rank == rank && rank > 0 && shape.dims[0] != 1))
            return false;
    }
    return !chain->row_step || rank > 1;
}

/* Operands follow the names of the record. If it has none, or one column that is broadcast, they
 * follow the first of them that has several. */
static int pair_operands(const struct chain *chain, struct map_operand *operands,
                         const struct record *record)
{
    struct column_names names = column_names_of(record);

    for (size_t i = 0; i < chain->count; i++) {
        const struct map_step *step = &chain->steps[i];
        struct map_operand *operand = &operands[i];

        if (map_operand_pair(operand, step, record, names) < 0)
            return -1;

        struct column_names own = column_names_of(&step->record);
        if (names.count < 2 && own.count >= 2 && operand->paired_with.size == 0)
            names = own;
    }
    return 0;
}

static int describe_tags(struct record *result, const struct record *record)
{
    const struct shape *shape = &result->shape;
    size_t named = column_names_of(record).count;

    tags_remove(&result->tags, "range");
    if (shape_equal(shape, &record->shape, 0))
        return 0;
    tags_drop(&result->tags,
              shape->rank == record->shape.rank ? TAGS_LAYOUT & ~(unsigned)TAGS_ROWS : TAGS_LAYOUT);
    if (named == 0 || named != shape->dims[shape->rank - 1])
        return 0;
    return tags_adopt(&result->tags, &record->tags, "columns");
}

int map_describe(const struct chain *chain, struct map_operand *operands,
                 const struct record *record, enum dtype dtype, struct record *result)
{
    uint64_t row_length = 0; /* of the last axis, once a step has worked along it */

    if (record_copy(result, record) < 0 || pair_operands(chain, operands, record) < 0)
        return -1;
    for (size_t i = 0; i < chain->count; i++) {
        const struct map_step *step = &chain->steps[i];
        const struct shape *shape = &operands[i].shape;

        if (map_takes_rows(step->op) && result->shape.rank == 0)
            return fail("found a scalar, expected an axis for %s", chain->row_step);
        if (!broadcast_join(&result->shape, shape))
            return fail("found %s, which does not broadcast with %s, of shape %s",
                        record_phrase(record).text, step->word, shape_phrase(shape, false).text);
        if (row_length > 0 && result->shape.dims[result->shape.rank - 1] != row_length)
            return fail("found %s, whose last axis would grow after %s: give %s to a second "
                        "tmap",
                        record_phrase(record).text, chain->row_step, step->word);
        if (map_takes_rows(step->op))
            row_length = result->shape.dims[result->shape.rank - 1];
    }
    if (describe_tags(result, record) < 0)
        return -1;
    meaning_recompute(result, dtype);
    return shape_check(&result->shape, result->dtype);
}
