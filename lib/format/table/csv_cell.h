/* Lines of a table as cells, and cells as numbers. All text here ends with '\n'. */
#ifndef FORMAT_CSV_CELL_H
#define FORMAT_CSV_CELL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* As a delimiter: any run of spaces and tabs. */
#define CSV_BLANKS ' '

/* Without its quotes and the blanks around it. Quotes within are still doubled. */
struct cell {
    const char *text;
    size_t size;
    bool quoted;
};

/* Walks one line. Once that has `ended`, `at` is the start of the next. */
struct cells {
    const char *at;
    const char *end; /* of all the text */
    char delimiter;
    bool ended;
    bool unclosed; /* it ended because the text did, inside quotes */
};

bool cells_next(struct cells *cells, struct cell *cell);

static inline bool csv_is_blank(char byte, char delimiter)
{
    return byte == ' ' || (byte == '\t' && delimiter != '\t');
}

/* Whether a line has only blanks and delimiters; and whether it is a comment or a code fence. */
bool csv_line_is_empty(const char *line);
bool csv_line_is_comment(const char *line);

enum cell_kind {
    CELL_EMPTY,
    CELL_SPECIAL, /* NA, nan, inf and the like */
    CELL_NUMBER,
    CELL_TEXT,
};

/* How a table writes its numbers. */
struct notation {
    char mark;    /* '.' or ',', or 0 while none has been seen */
    bool certain; /* some number proves it, so the other one may set off thousands */
};

/* What a cell is in either notation. */
enum cell_kind cell_kind(const struct cell *cell, char delimiter);

/* Whether a cell is a number with a point or a comma in it. */
bool cell_has_mark(const struct cell *cell, char delimiter);

/* The decimal mark that a number proves, or 0: 1,5 and 1.234,5 prove a comma, but 1,234 nothing. */
char cell_proven_mark(const struct cell *cell, char delimiter);

/* An empty or missing value is NaN. Fails on text, and on a number that f64 cannot hold. */
MUST_CHECK int cell_value(const struct cell *cell, char delimiter, struct notation notation,
                          double *value);

#endif
