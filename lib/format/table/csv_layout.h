/* Finds a table's delimiter, header and columns in its first lines: see tensorutils-tables(7). */
#ifndef FORMAT_CSV_LAYOUT_H
#define FORMAT_CSV_LAYOUT_H

#include "format/table/csv_columns.h"
#include "format/table/csv_text.h"

/* All zero is empty. */
struct layout {
    char delimiter;
    size_t width;             /* cells in a row */
    uint64_t width_line;      /* the number of the header, or else of the first row */
    bool is_trimmed;          /* that line has more cells, which are empty */
    struct buffer header;     /* the header's line, or the comment in its place */
    bool header_is_numeric;   /* where it is repeated, it could also be a row */
    struct names names;       /* of all columns; none without a header */
    struct selection columns; /* that are read */
    size_t text_column;       /* the one of those that is read as text, or COLUMN_SKIPPED */
    size_t label_column;      /* and another */
};

/* Reads no further than it must. *body is the offset in the text at which the rows begin.
 * `columns` is the value of --columns, or NULL. */
MUST_CHECK int layout_read(struct layout *layout, struct csv_text *text, const char *columns,
                           size_t *body);
void layout_free(struct layout *layout);

static inline bool layout_reads(const struct layout *layout, size_t column)
{
    return column < layout->width && layout->columns.places[column] != COLUMN_SKIPPED;
}

static inline bool layout_is_text(const struct layout *layout, size_t column)
{
    return column == layout->text_column || column == layout->label_column;
}

static inline bool layout_has_text(const struct layout *layout)
{
    return layout->text_column != COLUMN_SKIPPED || layout->label_column != COLUMN_SKIPPED;
}

/* Whether rows have no delimiter. */
static inline bool layout_is_one_cell(const struct layout *layout)
{
    return layout->width == 1 && !layout->is_trimmed;
}

/* For a LINE_COMMENT. Above the first row of a table without a header, where NumPy writes names, it
 * must look like data; below, a row's number of cells is enough. */
bool layout_comment_may_be_row(const struct layout *layout, const char *line, bool is_above);

/* For a LINE_EMPTY. Spreadsheets write an empty row so, and pandas a row of missing values. */
bool layout_empty_may_be_row(const struct layout *layout, const char *line);

#endif
