/* Rows of one width, kept to be read again: in place if they lie in a file, else in memory while
 * they are few, else in a temporary file. They are numbered from 0, and may differ in type. */
#ifndef OP_SEARCH_ROW_STORE_H
#define OP_SEARCH_ROW_STORE_H

#include "op/search/operation.h"
#include "stream/source.h"
#include "stream/spill.h"

/* All zero is empty. */
struct row_store {
    size_t width;
    uint64_t rows;
    size_t largest_row_size;

    struct stored_part *parts;
    size_t part_count;
    size_t part_capacity;
    size_t files; /* parts that are kept in place */

    /* The other parts, end to end. */
    uint64_t copied;
    struct buffer memory;
    struct spill spill;
    struct input *spilled;
};

/* Adds the payload of the current record, unread so far, as rows of `width`, which is not 0. */
MUST_CHECK int row_store_add(struct row_store *store, struct source *source, size_t width);

/* Gives between 1 and `most` rows from `first` on, which must be there, by way of `block`. After
 * this, no more can be added until the store has been cleared. */
MUST_CHECK int row_store_read(struct row_store *store, uint64_t first, size_t most,
                              struct block *block, struct search_rows *rows);

/* Folds the rows into *hash. */
MUST_CHECK int row_store_hash(struct row_store *store, uint64_t *hash);

void row_store_clear(struct row_store *store);
void row_store_free(struct row_store *store);

#endif
