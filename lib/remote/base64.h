/* Base64, the encoding of SSH keys. */
#ifndef REMOTE_BASE64_H
#define REMOTE_BASE64_H

#include "base/buffer.h"

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* Appends as buffer_print does, with padding. */
MUST_CHECK int base64_print(struct buffer *text, const void *data, size_t size);

#endif
