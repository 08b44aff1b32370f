/* What a user can say about a table in text: see tensorutils-tables(7). */
#ifndef FORMAT_CSV_OPTIONS_H
#define FORMAT_CSV_OPTIONS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* As a delimiter: any run of spaces and tabs. */
#define CSV_BLANKS ' '

enum {
    MAX_LINE_RANGES = 16
};

/* Numbers of lines, from 1. All zero is none. */
struct line_ranges {
    size_t count;
    struct line_range {
        uint64_t first;
        uint64_t last;
    } ranges[MAX_LINE_RANGES];
};

enum table_header {
    HEADER_AUTO,
    HEADER_YES,
    HEADER_NO,
};

enum table_decimal {
    DECIMAL_AUTO,
    DECIMAL_POINT,
    DECIMAL_COMMA,
};

enum table_empty_rows {
    EMPTY_ROWS_AUTO,
    EMPTY_ROWS_SKIP,
    EMPTY_ROWS_NAN,
};

/* All zero is the default. */
struct table_options {
    const char *encoding; /* a name for iconv; also of calibration files */
    char delimiter;
    struct line_ranges skip_lines;
    const char *comment; /* what begins a comment line, in place of the usual marks; "" for none */
    enum table_header header;
    enum table_decimal decimal;
    enum table_empty_rows empty_rows;

    /* Set by a tool that finds its columns by name, in the form of --columns. Without that option,
     * a header that has three of these names, or all, makes the reader skip all other columns. */
    const char *known_columns;
    const char *text_column; /* the name of a column to read as text: see stream/text_columns.h */
    const char
        *label_column; /* the same, but it is read as numbers if its first rows have no text */

    bool from_command_line; /* so the options that an error names would reach this file */
};

/* Reads a punctuation character, "tab" or "blanks". */
MUST_CHECK int table_delimiter_parse(const char *text, char *delimiter);

/* Adds "N", the first N lines, or a list of ranges such as "2-2,7-9,100-". */
MUST_CHECK int line_ranges_add(struct line_ranges *lines, const char *text);

/* Whether they have any line from `first` to `last`. */
bool line_ranges_overlap(const struct line_ranges *lines, uint64_t first, uint64_t last);

#endif
