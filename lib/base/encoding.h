/* Converts text to UTF-8 with iconv. */
#ifndef BASE_ENCODING_H
#define BASE_ENCODING_H

#include <iconv.h>

#include "base/buffer.h"

/* For the end of a message about bytes that are not UTF-8. */
#define ENCODING_ADVICE "for another encoding give --encoding, such as UTF-16 or CP1252"

/* All zero is closed. */
struct decoder {
    const char *name; /* borrowed */
    iconv_t state;
};

/* An unknown name is a usage error. */
MUST_CHECK int decoder_open(struct decoder *decoder, const char *name);
void decoder_close(struct decoder *decoder);

/* Appends the converted text. *used is less than `size` if the bytes end inside a character, which
 * is an error if they are the last. */
MUST_CHECK int decoder_append(struct decoder *decoder, const void *bytes, size_t size, bool is_last,
                              size_t *used, struct buffer *text);

/* Converts a whole text in place. A NUL follows it, outside `size`. */
MUST_CHECK int encoding_convert(const char *name, struct buffer *text);

#endif
