/* Tells word vectors from a table in text, by the rules in tensorutils-formats(7). */
#ifndef FORMAT_WORD_LAYOUT_H
#define FORMAT_WORD_LAYOUT_H

#include "stream/input.h"

struct word_layout {
    size_t width;
    bool is_counted; /* the first line states `rows` and the width */
    uint64_t rows;
    size_t decimals;    /* of the first vector, by word_line_fixed_decimals */
    bool is_binary;     /* word2vec's form with values of 4 bytes */
    size_t header_size; /* of the byte order mark and the count line */
};

/* Returns whether the input holds word vectors, or -1, and consumes nothing. If its name says so,
 * all counts that does not look like a table. */
MUST_CHECK int word_layout_find(struct input *input, bool is_named, struct word_layout *layout);

#endif
