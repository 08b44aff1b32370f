/* The first lines of a table, read as they are needed, and what kinds of cell each has. */
#ifndef FORMAT_CSV_LINES_H
#define FORMAT_CSV_LINES_H

#include "base/size.h"
#include "format/table/csv_columns.h"
#include "format/table/csv_text.h"

/* A title and a header must come within this many lines, comments and empty ones aside. */
enum {
    MOST_LINES = 100
};

#define HEAD_STEP (64 * KIB)

/* In order of preference. */
#define CSV_DELIMITERS "\t;,| "

struct line {
    size_t start; /* in the text */
    size_t end;
    uint64_t number;
    bool after_gap; /* an empty line is above it */
};

struct head {
    struct csv_text *text;
    struct names wanted;
    struct names scratch;
    char declared; /* by a first line such as sep=; */

    struct line lines[MOST_LINES + 2];
    size_t count;
    struct line comment; /* the last before all of those */
    size_t scanned;      /* bytes */
    uint64_t scanned_lines;
};

/* What a line has, split by one delimiter. */
struct tally {
    size_t cells;
    size_t filled;
    size_t extent; /* cells up to the last filled one */
    size_t numbers;
    size_t texts;
    size_t damaged; /* texts without quotes that begin as numbers do */
    size_t units;   /* texts such as [m] or --- */
    size_t fillers; /* texts that stand in for a value, such as --- or #DIV/0! */
    size_t quoted;  /* with no comma, which would explain the quotes */
    size_t taken_texts;
    size_t taken_values;
};

/* Makes sure of lines[index], unless the text ends first. Returns whether it is there, or -1. */
MUST_CHECK int head_have_line(struct head *head, size_t index);

/* The end of the line at `start`, whatever its delimiter, or 0 if the text so far is too short. */
size_t head_line_end(const struct csv_text *text, size_t start);

struct cells head_cells(const struct head *head, const struct line *line, char delimiter);
bool head_line_has(const struct head *head, const struct line *line, const char *part);
struct tally head_tally(const struct head *head, const struct line *line, char delimiter);

/* Whether two lines have as many cells, but for empty ones at the end. */
bool tally_is_as_wide(struct tally a, struct tally b);

#endif
