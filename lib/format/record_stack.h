/* How records become the one array that a format holds: a lone record is itself; frames, even one,
 * and several records alike are stacked on a new first axis; tables are appended. */
#ifndef FORMAT_RECORD_STACK_H
#define FORMAT_RECORD_STACK_H

#include "stream/record.h"

/* All zero is an empty pile. */
struct pile {
    struct record first;
    uint64_t records;
    uint64_t table_rows;
};

/* Call these as each record begins and ends. They fail if it does not go with the others. */
MUST_CHECK int pile_begin(struct pile *pile, const struct record *record);
MUST_CHECK int pile_end(struct pile *pile, const struct record *record);

/* The shape of the whole. Fails if there was no record. */
MUST_CHECK int pile_shape(const struct pile *pile, struct shape *shape);

void pile_free(struct pile *pile);

#endif
