/* Lines of a table as cells. All text here ends with '\n'. */
#ifndef FORMAT_CSV_CELL_H
#define FORMAT_CSV_CELL_H

#include <stdbool.h>
#include <stddef.h>

/* As a delimiter: any run of spaces and tabs. */
#define CSV_BLANKS ' '

/* All that is left of a line that --skip-lines names. The text has no other carriage return. */
#define CSV_SKIPPED_LINE '\r'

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

/* Whether a line has only blanks and delimiters. */
bool csv_line_is_empty(const char *line);

bool csv_line_is_fence(const char *line);

/* Whether a line is skipped, is a code fence, or begins as a comment does: with `prefix`, or if
 * that is NULL with one of the usual marks. */
bool csv_line_is_comment(const char *line, const char *prefix);

/* Whether text begins as what a spreadsheet writes for a formula that failed, such as #DIV/0!. */
bool csv_is_spreadsheet_error(const char *text);

#endif
