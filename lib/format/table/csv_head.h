/* Works out from its first lines how a table is laid out: see tensorutils-tables(7). */
#ifndef FORMAT_CSV_HEAD_H
#define FORMAT_CSV_HEAD_H

#include "format/table/csv_columns.h"
#include "format/table/csv_number.h"
#include "format/table/csv_text.h"

/* Set `options` and `dtype`, and leave the rest zero. */
struct layout {
    const struct table_options *options;
    enum dtype dtype; /* f64, i64 or u64 */
    char delimiter;
    size_t width;             /* cells in a row */
    uint64_t width_line;      /* the line that shows it */
    bool is_trimmed;          /* that line has more cells, which are empty */
    struct buffer header;     /* that line as it stands, if it is a header; or NumPy's comment */
    bool header_is_numeric;   /* where it is repeated, it could as well be a row */
    struct names names;       /* of all columns; none without a header */
    struct selection columns; /* that are taken */
    struct notation notation; /* learnt later, from the rows */
};

/* Reads no further than it must, and drops the lines before the rows from `text`. *lines is how
 * many those were. `columns` is the value of --columns, or NULL. */
MUST_CHECK int layout_read(struct layout *layout, struct csv_text *text, const char *columns,
                           uint64_t *lines);

void layout_free(struct layout *layout);

#endif
