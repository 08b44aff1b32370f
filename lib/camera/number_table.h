/* A small table of numbers in text, as MATLAB, NumPy, pandas and spreadsheets save it. */
#ifndef CAMERA_NUMBER_TABLE_H
#define CAMERA_NUMBER_TABLE_H

#include "base/buffer.h"
#include "camera/words.h"

/* All zero is empty. Titles, comments and empty cells are left out. */
struct number_table {
    size_t rows; /* 0 if the text is no such table */
    size_t columns;

    size_t first_row;    /* in `lines`; the line before it may be a header */
    size_t first_column; /* 1 if the rows have labels */
    struct buffer lines;
    struct buffer cells; /* of struct words, which point into the text */
};

/* Fails only for lack of memory. Free the table even then. */
MUST_CHECK int number_table_split(struct number_table *table, const char *text);
void number_table_free(struct number_table *table);

/* Drops a first row or column that only counts the others, from 0 or 1. */
void number_table_drop_counters(struct number_table *table);

/* Fails, with the line, for a cell that is no finite number or a row of another length. */
MUST_CHECK int number_table_get(const struct number_table *table, size_t row, size_t column,
                                double *value);

size_t number_table_line(const struct number_table *table, size_t row);

/* Empty if there is none. */
struct words number_table_row_name(const struct number_table *table, size_t row);
struct words number_table_column_name(const struct number_table *table, size_t column);

#endif
