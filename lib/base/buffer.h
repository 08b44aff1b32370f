/* Memory: allocation that sets the error, and a growable buffer. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stddef.h>

#include "base/error.h"

/* Zeroed memory, and a copy of a string. Release both with free(). */
MUST_CHECK void *allocate(size_t count, size_t size);
MUST_CHECK char *duplicate(const char *text);

enum {
    BUFFER_ALIGNMENT = 64
};

/* All zero is an empty buffer. Touching fresh pages costs more than most arithmetic on them, so
 * keep a buffer and use it again. A failed call leaves it as it was. */
struct buffer {
    unsigned char *data; /* aligned to BUFFER_ALIGNMENT */
    size_t size;
    size_t capacity;
};

/* Makes room for `capacity` bytes and keeps the first `size`. Then `data` is not NULL. */
MUST_CHECK int buffer_reserve(struct buffer *buffer, size_t capacity);

/* Sets the size to count * size, checked. The contents are undefined. */
MUST_CHECK int buffer_prepare(struct buffer *buffer, size_t count, size_t size);

MUST_CHECK int buffer_append(struct buffer *buffer, const void *data, size_t size);

/* Appends text. A NUL follows it, outside `size`. */
MUST_CHECK PRINTF_LIKE(2, 3) int buffer_print(struct buffer *buffer, const char *format, ...);

void buffer_free(struct buffer *buffer);

#endif
