/* Looks up the cells of a table's text columns: see "Text columns" in tsr(5). */
#ifndef STREAM_TEXT_COLUMNS_H
#define STREAM_TEXT_COLUMNS_H

#include "stream/record.h"

/* A cell of a table with text columns, or of a top-k. */
union table_cell {
    double f64;
    int64_t i64;
};

/* All zero is empty. It points into a record's tags, and is valid until they change. */
struct text_columns {
    enum dtype dtype;
    bool *is_text; /* for each column; NULL if the record has no text columns */
    const char **texts;
    size_t text_count;
};

/* Replaces the contents with those for a record that has passed record_check. */
MUST_CHECK int text_columns_load(struct text_columns *columns, const struct record *record);

/* The place in `texts` that a cell of a text column stands for. Fails if there is none. */
MUST_CHECK int text_columns_index(const struct text_columns *columns, union table_cell cell,
                                  size_t *index);

void text_columns_free(struct text_columns *columns);

#endif
