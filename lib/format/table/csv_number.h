/* Cells of a table as numbers, with a decimal point or a decimal comma. */
#ifndef FORMAT_CSV_NUMBER_H
#define FORMAT_CSV_NUMBER_H

#include <stdint.h>

#include "base/dtype.h"
#include "base/error.h"
#include "format/table/csv_cell.h"

enum cell_kind {
    CELL_EMPTY,
    CELL_WORD, /* NA, inf, True and the like */
    CELL_NUMBER,
    CELL_TEXT,
};

/* How a table writes its numbers. */
struct notation {
    char mark;    /* '.' or ',', or 0 while none has been seen */
    bool certain; /* some number proves it, so the other one may separate thousands */
};

/* In either case. NULL ends the words. */
bool cell_is_one_of(const struct cell *cell, const char *const *words);

/* What a cell is in either notation. */
enum cell_kind cell_kind(const struct cell *cell, char delimiter);

/* Whether text is plainly a column's name, and not a damaged number, a unit in brackets or a rule.
 */
bool cell_is_name(const struct cell *cell);

/* Whether a cell is a number with a point or a comma in it. */
bool cell_has_mark(const struct cell *cell, char delimiter);

/* The decimal mark that a number proves, or 0: 1,5 and 1.234,5 prove a comma, but 1,234 nothing. */
char cell_proven_mark(const struct cell *cell, char delimiter);

/* An element of a table. An i64 is held as its two's complement. */
union table_value {
    double real;
    uint64_t integer;
};

/* Reads a cell as f64, i64 or u64. An empty or missing value is NaN, and a fraction becomes the
 * nearest integer, or the even one. Fails on text, and on what the type cannot hold. */
MUST_CHECK int cell_value(const struct cell *cell, char delimiter, struct notation notation,
                          enum dtype dtype, union table_value *value);

/* Reads bare digits that fit i64 or u64. Returns where they end, or NULL. */
const char *integer_scan(const char *text, enum dtype dtype, uint64_t *value);

#endif
