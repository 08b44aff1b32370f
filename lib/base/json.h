/* Jansson's parsing and printing, with failed allocations reported as errors. By itself Jansson
 * continues after one, and drops a digit of a number or a whole key. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <jansson.h>

#include "base/buffer.h"

/* Like json_loadb, but rejects duplicate keys. The caller limits `size`. A failure is either
 * ERROR_RESOURCE, or has Jansson's message as its text and the position in `problem`. */
MUST_CHECK json_t *json_read_text(const char *text, size_t size, size_t flags,
                                  json_error_t *problem);

/* Appends a value, as buffer_print does. Fails for NULL, and if one of Jansson's allocations has
 * failed in this thread since the last call. So code that builds a value need not check each
 * step. */
MUST_CHECK int json_append_text(struct buffer *text, const json_t *value, size_t flags);

/* The same as one line of JSON Lines. It releases the value. */
MUST_CHECK int json_print_line(json_t *value, struct buffer *text);

/* A JSON string. If `text` is not valid UTF-8, its non-ASCII bytes become '?'. */
json_t *json_of_text(const char *text);

#endif
