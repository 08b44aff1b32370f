/* The rows that `tslice --take` is to give, read from a file. */
#ifndef OP_ROW_LIST_H
#define OP_ROW_LIST_H

#include "base/buffer.h"
#include "base/size.h"

/* All zero is empty. */
struct row_list {
    const char *name; /* of the file */
    int64_t *rows;    /* in the order given; negative ones count from the end */
    size_t count;
    size_t capacity;
    bool has_negatives;
    bool is_mask; /* they are the true elements of a vector of this length: */
    uint64_t mask_length;
};

/* Reads vectors of whole numbers or of bools, or tables with a column `row`. Borrows `operand`. */
MUST_CHECK int row_list_read(struct row_list *list, const char *operand, unsigned threads);

/* Whether the list has a meaning only once the number of rows is known. */
static inline bool row_list_needs_length(const struct row_list *list)
{
    return list->has_negatives || list->is_mask;
}

/* For so many rows: makes the indices count from the start, and fails if one is out of range. */
MUST_CHECK int row_list_resolve(struct row_list *list, uint64_t length);

/* Sets the error for a row that is out of range, and returns -1. */
int row_list_fail_range(const struct row_list *list, int64_t row, uint64_t length);

void row_list_free(struct row_list *list);

#endif
