/* Pairs the columns of two records by name. */
#ifndef OP_COLUMNS_H
#define OP_COLUMNS_H

#include "stream/source.h"

/* A view of the names along a last axis, valid until their tags change. All zero is none. */
struct column_names {
    const char *texts; /* end to end, each with its NUL */
    size_t size;       /* in bytes */
    size_t count;
};

/* None if there are not as many names as columns, as in an open vector. */
struct column_names column_names_of(const struct record *record);

/* Learns the length of the current record, unread so far, if it is an open vector with names. */
MUST_CHECK int column_names_settle(struct source *source);

/* The same names in the same order. */
bool column_names_equal(struct column_names a, struct column_names b);

/* "(a,b,c)", cut short if need be. */
struct phrase column_names_phrase(struct column_names names);

/* How many columns have this name, and the first of them. As with --columns, case counts only where
 * a name is there in the very same case. */
size_t column_names_find(struct column_names names, const char *wanted, size_t *column);

/* For each column of a result, the column that it is taken from. All zero is empty. */
struct column_order {
    size_t *from;
    size_t count;
    size_t width; /* of the rows that they are taken from */
};

/* Finds each `wanted` name among those `present`, of which there may be more. Returns 1 if each has
 * one column of its own, 0 if not, or -1. */
MUST_CHECK int column_order_find(struct column_order *order, struct column_names wanted,
                                 struct column_names present);

/* Copies `rows` rows of `width` elements to rows of `count`. */
void column_order_apply(const struct column_order *order, void *out, const void *in,
                        size_t element_size, size_t rows);

void column_order_free(struct column_order *order);

#endif
