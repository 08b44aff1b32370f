/* Records whose elements are not simply their values. Code that was not written for one of these
 * would compute nonsense from it, so operands and outputs refuse all that they have not declared.
 */
#ifndef STREAM_CONTENT_H
#define STREAM_CONTENT_H

#include "stream/record.h"

/* Bits, for sets of them. */
enum content {
    CONTENT_PLAIN = 0,
    CONTENT_TEXT = 1,    /* a table with text columns: see text_columns.h */
    CONTENT_ENCODED = 2, /* a compressed file, or compressed packets */
    CONTENT_STATE = 4,   /* a partial record other than a sum, a minimum or a maximum */
    CONTENT_ANY = CONTENT_TEXT | CONTENT_ENCODED | CONTENT_STATE,
};

/* The integers of the tag `top-k`, in order. */
enum {
    TOP_K_KEY_COLUMN,
    TOP_K_SCORE_COLUMN,
    TOP_K_TIE_COLUMN,
    TOP_K_LARGEST, /* 1 if the largest score is best, 0 if the smallest is */
    TOP_K_LIMIT,   /* 0 keeps every row */
    TOP_K_FIELDS,
};

/* The set that applies to a record: the state of a top-k may also have text columns. */
unsigned content_of(const struct record *record);

/* Fails, saying what to do, if the record has content outside the set `accepted`. */
MUST_CHECK int content_require(const struct record *record, unsigned accepted);

/* For record_check: whether the type, shape and tags are those that tsr(5) gives its content. */
MUST_CHECK int content_check(const struct record *record);

#endif
