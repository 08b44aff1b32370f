/* Lines that look like comments or are empty, but may be rows. They end with '\n'. */
#ifndef FORMAT_CSV_DOUBT_H
#define FORMAT_CSV_DOUBT_H

#include "format/table/csv_head.h"

/* For a comment below the header or the first row. One that --comment asked for is never a row. */
bool comment_may_be_row(const char *line, const struct layout *layout);

/* For a comment above the first row of a table without a header, where NumPy writes its names. */
bool comment_may_be_first_row(const char *line, const struct layout *layout);

/* For a line of nothing but blanks and delimiters. Spreadsheets write an empty row so, but pandas a
 * row of missing values. */
bool empty_line_may_be_row(const char *line, const struct layout *layout);

/* Whether rows have no delimiter, so that such a line may also be mere spacing. */
static inline bool layout_is_one_cell(const struct layout *layout)
{
    return layout->width == 1 && !layout->is_trimmed;
}

#endif
