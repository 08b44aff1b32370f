/* Turns the lines below a table's header into rows of values, a block of lines at a time. */
#ifndef FORMAT_TABLE_CSV_PARSER_H
#define FORMAT_TABLE_CSV_PARSER_H

#include "format/table/csv_layout.h"
#include "format/table/csv_number.h"

struct csv_parser {
    /* Set these first, and leave the rest zero. */
    const char *name; /* of the file, for warnings */
    enum dtype dtype; /* f64, i64 or u64 */
    struct csv_text text;
    struct layout layout;
    struct notation notation;
    size_t at;     /* of the next line in the text */
    uint64_t line; /* its number */

    struct buffer values;
    struct names texts; /* those that the values of text columns index */

    /* The rest belongs to csv_parser.c. */
    uint64_t empty_line; /* the first that may be a row, or 0 */
    bool has_rows;
    bool warned_of_empty;
    bool ends_in_total;
};

/* Appends to `values` the rows of all the whole lines that have been read, or else reads more. */
MUST_CHECK int csv_parse_block(struct csv_parser *parser);

/* Call it once the text has ended. */
void csv_parser_warn_of_last_lines(const struct csv_parser *parser);

void csv_parser_free(struct csv_parser *parser);

#endif
