/* Splits the lines of a table into cells. All text here ends with '\n'. */
#ifndef FORMAT_CSV_CELL_H
#define FORMAT_CSV_CELL_H

#include <string.h>

#include "format/table/csv_options.h"

/* Replaces a line that --skip-lines names. The text has no other carriage return. */
#define CSV_SKIPPED_LINE '\r'

/* Without its quotes and the blanks around it. Quotes within are still doubled. */
struct cell {
    const char *text;
    size_t size;
    bool quoted;
};

/* Iterates over one line. Once that has `ended`, `at` is the start of the next. */
struct cells {
    const char *at;
    const char *end; /* of all the text */
    char delimiter;
    bool ended;
    bool unclosed; /* the text ended inside quotes */
};

bool cells_next(struct cells *cells, struct cell *cell);

/* If a comment begins in the cell that was just read, cuts it off and ends the line. Returns false
 * if that leaves no cell. */
bool cells_cut_comment(struct cells *cells, struct cell *cell);

enum line_kind {
    LINE_CELLS,
    LINE_EMPTY,   /* only blanks and delimiters */
    LINE_COMMENT, /* it begins with one of the default marks, but could still be a row */
    LINE_SKIPPED, /* by an option, or as a code fence */
};

enum line_kind csv_line_kind(const char *line, const struct table_options *options);

static inline const char *csv_next_line(const char *line)
{
    return (const char *)rawmemchr(line, '\n') + 1;
}

#endif
