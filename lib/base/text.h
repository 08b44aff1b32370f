/* Small pieces of text: numbers, paths and quotations. No tool calls setlocale, so numbers read
 * and print alike everywhere. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads decimal digits at *cursor and moves past them. False if there are none, or on overflow. */
bool text_scan_u64(const char **cursor, uint64_t *value);

/* The whole of `text` must be the number. */
bool text_to_u64(const char *text, uint64_t *value);
bool text_to_i64(const char *text, int64_t *value);
bool text_to_double(const char *text, double *value);

/* Reads finite numbers, each followed by the next of `separators`, and the last by the end: "1:2,3"
 * by ":,". */
bool text_to_doubles(const char *text, const char *separators, double *values);

/* A short string by value, for use as an argument: printf("%s", text_quote(p, n).text). */
struct phrase {
    char text[256];
};

/* The start of any bytes as one printable line in double quotes. */
struct phrase text_quote(const void *bytes, size_t size);

/* "clips/a.b.mp4" has the stem "a.b" and the extension "mp4". No extension gives "". */
struct phrase path_stem(const char *path);
const char *path_extension(const char *path);

/* The rest of `path` if that is `folder` or lies below it, else NULL. Only the text is compared. */
const char *path_below(const char *folder, const char *path);

/* Whether the extension is in a list that ends with NULL, in either case. */
bool path_has_extension(const char *path, const char *const *extensions);

#endif
