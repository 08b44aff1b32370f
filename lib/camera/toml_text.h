/* The words of TOML: blanks, keys, strings and other scalars. For toml.c. */
#ifndef CAMERA_TOML_TEXT_H
#define CAMERA_TOML_TEXT_H

#include <jansson.h>

#include "base/buffer.h"

struct toml_text {
    const char *at; /* in text that ends with a NUL */
    size_t line;
    struct buffer word; /* the last key or string, followed by a NUL */
};

/* Passes blanks and a comment, up to the end of the line. */
void toml_pass_blanks(struct toml_text *text);

/* The same, over any number of lines. */
void toml_pass_lines(struct toml_text *text);

/* Passes `mark` if that comes next, after any blanks. */
bool toml_accept(struct toml_text *text, const char *mark);

/* Fails, quoting what comes next. */
int toml_refuse(const struct toml_text *text, const char *expected);

/* Reads one part of a dotted key into `word`. */
MUST_CHECK int toml_read_key(struct toml_text *text);

/* Dates, nan and inf, which JSON lacks, become strings. */
MUST_CHECK json_t *toml_read_scalar(struct toml_text *text);

#endif
