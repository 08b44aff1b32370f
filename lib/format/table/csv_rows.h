/* Turns lines of a table into rows of values. Stretches of one text may be parsed at the same time.
 */
#ifndef FORMAT_CSV_ROWS_H
#define FORMAT_CSV_ROWS_H

#include "format/table/csv_head.h"

enum rows_outcome {
    ROWS_DONE,
    ROWS_UNCLOSED,   /* a quoted cell goes on past the end */
    ROWS_NEEDS_MARK, /* `doubtful` has a point or a comma, and the layout no decimal mark yet */
    ROWS_FAILED,     /* `error` says why, in words that follow "line N" */
    ROWS_NO_ROW,     /* the same, for a line that the user may well want skipped */
};

/* Set `at` and `end` to whole lines. Parsing moves `at` over those that it has taken. */
struct rows {
    const char *at;
    const char *end;
    struct buffer values;
    uint64_t lines;       /* taken */
    const char *last_row; /* the line of the last values, or NULL */
    const char *empty;    /* the first empty line that may be a row, or NULL */
    uint64_t empty_line;  /* how many were taken before it */
    enum rows_outcome outcome;
    struct cell doubtful;
    size_t column; /* of `doubtful` */
    struct error error;
};

void rows_parse(struct rows *rows, const struct layout *layout);

/* Whether a line has a label such as Total. */
bool rows_is_total(const char *line, const struct layout *layout);

/* The decimal mark that the first number to prove one has in these lines, or 0. */
char rows_proven_mark(const char *at, const char *end, const struct layout *layout);

#endif
