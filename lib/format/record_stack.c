#include "format/record_stack.h"

static int check_fit(const struct pile *pile, const struct record *record)
{
    bool tables = record_is_table(&pile->first) && record_is_table(record);

    if (pile->records == 0)
        return 0;
    if (record_is_table(&pile->first) != record_is_table(record))
        return fail("found records with and without column names, but the output holds one array");
    if (record_require_alike(record, &pile->first, tables ? 1 : 0) < 0)
        return fail_within("the output holds one array (%%d in its name gives a file a record)");
    return 0;
}

int pile_begin(struct pile *pile, const struct record *record)
{
    if (pile->records == 0)
        return record_copy(&pile->first, record);
    return check_fit(pile, record);
}

int pile_end(struct pile *pile, const struct record *record)
{
    if (check_fit(pile, record) < 0)
        return -1;
    if (pile->records++ == 0) {
        pile->first.open = false;
        pile->first.shape = record->shape;
    }
    if (record_is_table(record) &&
        !size_add(pile->table_rows, record->shape.dims[0], &pile->table_rows))
        return fail("found 2^63 rows or more");
    return 0;
}

int pile_shape(const struct pile *pile, struct shape *shape)
{
    if (pile->records == 0)
        return fail("found no record to write, but this format must hold an array");
    *shape = pile->first.shape;
    if (record_is_table(&pile->first))
        shape->dims[0] = pile->table_rows;
    else if (pile->records > 1 || record_is_frame(&pile->first))
        return shape_prepend(shape, pile->records);
    return 0;
}

void pile_free(struct pile *pile)
{
    record_free(&pile->first);
}
