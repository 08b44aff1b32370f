/* File signatures: patterns for the first bytes, with wildcards. */
#ifndef FORMAT_SIGNATURE_H
#define FORMAT_SIGNATURE_H

#include "format/format.h"

struct signature {
    const char *pattern; /* '?' is any byte */
    size_t size;
    const char *meaning; /* defined by the table: a message or a demuxer's name */
};

/* The first two members, from a string literal. */
#define PATTERN(text) text, sizeof(text) - 1

/* The best match in a table. At SNIFF_YES, *meaning is that of the first row that matches.
 * `meaning` may be NULL. */
enum sniff signature_find(const unsigned char *head, size_t size, const struct signature *table,
                          size_t count, const char **meaning);

#endif
