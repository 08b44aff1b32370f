/* Writes text as a cell of a table. */
#ifndef FORMAT_CSV_QUOTE_H
#define FORMAT_CSV_QUOTE_H

#include "stream/output.h"

/* Whether a reader could take the bare text for a number, a missing value or a comment, or would
 * trim it. */
bool csv_text_is_ambiguous(const char *text);

/* Adds quotes if the text has a delimiter, a quote or a line end, or if `quoted`; and an apostrophe
 * if a spreadsheet would run it as a formula. */
MUST_CHECK int csv_write_text(struct output *output, const char *text, bool quoted);

#endif
