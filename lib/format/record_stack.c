#include "format/record_stack.h"

static int check_fit(const struct record_stack *stack, const struct record *record)
{
    bool tables = record_is_table(&stack->first) && record_is_table(record);

    if (stack->records == 0)
        return 0;
    if (record_is_table(&stack->first) != record_is_table(record))
        return fail("found records with and without column names, but the output holds one array");
    if (record_require_alike(record, &stack->first, tables ? 1 : 0) < 0)
        return fail_within("the output holds one array (%%d in its name gives a file a record)");
    return 0;
}

int record_stack_begin(struct record_stack *stack, const struct record *record)
{
    if (stack->records == 0)
        return record_copy(&stack->first, record);
    return check_fit(stack, record);
}

int record_stack_end(struct record_stack *stack, const struct record *record)
{
    if (check_fit(stack, record) < 0)
        return -1;
    if (stack->records++ == 0) {
        stack->first.open = false;
        stack->first.shape = record->shape;
    }
    if (record_is_table(record) &&
        !size_add(stack->table_rows, record->shape.dims[0], &stack->table_rows))
        return fail("found 2^63 rows or more");
    return 0;
}

int record_stack_shape(const struct record_stack *stack, struct shape *shape)
{
    if (stack->records == 0)
        return fail("found no record to write, but this format must hold an array");
    *shape = stack->first.shape;
    if (record_is_table(&stack->first))
        shape->dims[0] = stack->table_rows;
    else if (stack->records > 1 || record_is_frame(&stack->first))
        return shape_prepend(shape, stack->records);
    return 0;
}

void record_stack_free(struct record_stack *stack)
{
    record_free(&stack->first);
}
