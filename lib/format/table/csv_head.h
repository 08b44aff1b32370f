/* The first lines of a table, from which csv_layout.c works. */
#ifndef FORMAT_CSV_HEAD_H
#define FORMAT_CSV_HEAD_H

#include "format/table/csv_columns.h"
#include "format/table/csv_number.h"
#include "format/table/csv_text.h"

/* In order of preference. */
#define DELIMITERS "\t;,| "

enum {
    MOST_TITLE_LINES = 100,
    MOST_STACKED_LINES = 2
};

struct line {
    size_t start; /* in the text */
    size_t end;
    uint64_t number;
    bool after_empty;
};

/* The first lines that have cells, and what has been decided about them. */
struct head {
    struct csv_text *text;
    struct names wanted; /* by --columns, or those of `known` that the header has */
    struct names known;
    struct line lines[MOST_TITLE_LINES + 2];
    size_t count;
    struct line comment; /* the last one above them all */
    struct line scanned; /* the end of the last line of any kind, and its last number */

    char declared; /* by --delimiter or sep= */
    char delimiter;
    bool has_header; /* it is the line above the first row */
    size_t stacked;  /* the lines above the header that hold more of its names */
    size_t row;      /* the first; `count` if there is none */
};

/* The cells of a line, by kind. */
struct counts {
    size_t cells;
    size_t filled;
    size_t extent; /* cells up to the last filled one */
    size_t quoted; /* without a comma, which would explain the quotes */
    size_t numbers;
    size_t texts;
    size_t names;
    size_t read; /* filled, in the columns that --columns takes by number, or in all */
    size_t read_texts;
    enum cell_kind first;
    bool first_is_name;
    bool first_is_quoted;
};

/* The end of the line at `start`, whatever its delimiter, or 0 if it has not arrived. */
size_t head_line_end(const struct csv_text *text, size_t start);

/* Reads up to lines[index]. Returns 1, or 0 if the text ends first, or -1. */
MUST_CHECK int head_read_line(struct head *head, size_t index);

struct cells head_split(const struct head *head, struct line line, char delimiter);
struct counts head_count_cells(const struct head *head, struct line line, char delimiter);

/* Those of lines[index], by the head's delimiter. */
struct counts head_counts_at(const struct head *head, size_t index);

/* Unless there are wanted columns, makes them the known names that a line has, if it has enough. */
MUST_CHECK int head_want_known_names(struct head *head, struct line line, char delimiter);

/* Sets the delimiter, the header and the first row. */
MUST_CHECK int head_classify(struct head *head);

#endif
