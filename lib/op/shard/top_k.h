/* Merges the partial records of a top-k into the best rows for each key: see tsr(5). Memory follows
 * the size of the result and of one record, not the number of records. */
#ifndef OP_TOP_K_H
#define OP_TOP_K_H

#include "stream/content.h"
#include "stream/sink.h"

/* Texts, numbered from 0. All zero is empty. */
struct text_list {
    struct buffer bytes;   /* end to end, each with its NUL, as a tag holds them */
    struct buffer offsets; /* a size_t for each */
};

/* All zero is empty. */
struct top_k {
    struct record record; /* the first, with only the tags that all share */
    int64_t rule[TOP_K_FIELDS];
    struct buffer rows; /* of struct ranked_row */
    uint64_t rows_read;
    struct text_list texts; /* the text cells of `rows` are i64 numbers in this list */
    size_t pruned_size;     /* bytes in use after the last pruning */
};

/* Adds the current record of a source. */
MUST_CHECK int top_k_add(struct top_k *top, struct source *source);

/* Writes the result as an ordinary table, or nothing if no record was added. */
MUST_CHECK int top_k_write(struct top_k *top, struct sink *out);

void top_k_free(struct top_k *top);

#endif
