/* Lines and words of plain text, for calibration readers. */
#ifndef CAMERA_WORDS_H
#define CAMERA_WORDS_H

#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* Part of a text that a NUL ends somewhere. */
struct words {
    const char *begin;
    const char *end;
};

static inline size_t words_length(struct words words)
{
    return (size_t)(words.end - words.begin);
}

static inline struct words words_of(const char *text)
{
    return (struct words){text, text + strlen(text)};
}

/* These move the front of `rest` to their result, or return false if there is none. */
bool words_next_line(struct words *rest, struct words *line);
bool words_next(struct words *rest, const char *separators, struct words *word);

/* Without blanks at either end. */
struct words words_trimmed(struct words words);

bool words_are(struct words words, const char *text);

/* Whether it is one number and no more. That may be nan or inf. */
bool words_to_number(struct words word, double *number);

/* The same as an error, for a finite number. */
MUST_CHECK int words_require_number(struct words word, double *number);

/* As they are, cut to fit; and in quotes, for a message. */
struct phrase words_copy(struct words words);
struct phrase words_quote(struct words words);

/* Only the letters, in lower case, and the digits: for names that are spelt in many ways. */
struct phrase words_folded(struct words words);

#endif
