/* One line of word vectors in text: a token, which may have blanks in it, and then the values. */
#ifndef FORMAT_WORD_LINE_H
#define FORMAT_WORD_LINE_H

#include <stdbool.h>

#include "base/error.h"
#include "base/size.h"

#define WORD_MAX_LINE (4 * MIB)

enum {
    WORD_MAX_WIDTH = 65536
};

struct text_span {
    const char *start;
    const char *end;
};

static inline size_t span_size(struct text_span span)
{
    return (size_t)(span.end - span.start);
}

/* Takes the first line off a text that is not empty. It comes without its line end and the blanks
 * before that. */
struct text_span word_line_take(struct text_span *text);

/* Takes the last field off a line, with the blanks before it. It is empty if there is none. */
struct text_span word_line_take_last(struct text_span *line);

/* Whether all of a field is a number. */
bool word_field_is_number(struct text_span field, double *value);

/* Reads a line that is not empty as a token and `width` values. */
MUST_CHECK int word_line_parse(struct text_span line, size_t width, struct text_span *token,
                               float *values);

/* The number of decimals with which a line's values were all printed, or 0 if it seems to vary. */
size_t word_line_fixed_decimals(struct text_span line, size_t width);

/* For a line that the input ends in: fails if only its last value has fewer than those `decimals`.
 */
MUST_CHECK int word_line_check_complete(struct text_span line, size_t width, size_t decimals);

#endif
