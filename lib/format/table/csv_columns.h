/* The names of a table's columns, and which of them --columns takes. */
#ifndef FORMAT_CSV_COLUMNS_H
#define FORMAT_CSV_COLUMNS_H

#include <stdint.h>

#include "base/buffer.h"
#include "format/table/csv_cell.h"

#define COLUMN_SKIPPED SIZE_MAX

/* Texts end to end, each with its NUL, as a tag holds them. All zero is none. */
struct names {
    struct buffer texts;
    size_t count;
};

MUST_CHECK int names_add(struct names *names, const struct cell *cell);

/* Adds the cells of a line, until there are `most` names. */
MUST_CHECK int names_add_cells(struct names *names, struct cells cells, size_t most);

/* Reads the value of --columns, which is a line of a table itself. */
MUST_CHECK int names_from_list(struct names *names, const char *list);

/* NULL past the last. */
const char *names_at(const struct names *names, size_t index);

/* The index of a cell's text, which is added if it is new. */
MUST_CHECK int names_intern(struct names *names, const struct cell *cell, size_t *index);

/* How many columns have this name, and the first of them. Case counts only if it has to. */
size_t names_find(const struct names *header, const char *wanted, size_t *column);

/* Whether a spreadsheet would run a name as a formula, if no apostrophe came before it. */
bool name_is_formula(const char *name);

/* Of the items of --columns: whether some are not numbers or ranges; whether a header has all of
 * those; and whether the others cover a column, counted from 0. */
bool columns_by_name(const struct names *wanted);
bool columns_found(const struct names *wanted, const struct names *header);
bool columns_cover(const struct names *wanted, size_t column);

/* All zero is empty. */
struct selection {
    size_t *places; /* for each column of the text, its place in a row or COLUMN_SKIPPED */
    size_t count;
    struct names names; /* of those taken, if there is a header */
};

/* Takes all `width` columns if none is wanted. */
MUST_CHECK int selection_make(struct selection *selection, const struct names *wanted,
                              const struct names *header, size_t width);
void selection_free(struct selection *selection);

#endif
