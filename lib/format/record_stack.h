/* Combines records into the one array that a format holds. A single record is kept as it is.
 * Frames, even one, and several records of one shape are stacked on a new first axis. Tables are
 * appended. */
#ifndef FORMAT_RECORD_STACK_H
#define FORMAT_RECORD_STACK_H

#include "stream/record.h"

/* All zero is empty. */
struct record_stack {
    struct record first;
    uint64_t records;
    uint64_t table_rows;
};

/* Call these as each record begins and ends. They fail if it does not match the others. */
MUST_CHECK int record_stack_begin(struct record_stack *stack, const struct record *record);
MUST_CHECK int record_stack_end(struct record_stack *stack, const struct record *record);

/* The shape of the whole. Fails if there was no record. */
MUST_CHECK int record_stack_shape(const struct record_stack *stack, struct shape *shape);

void record_stack_free(struct record_stack *stack);

#endif
