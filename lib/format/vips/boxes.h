/* The boxes of ISO/IEC 14496-12, of which HEIF, AVIF and the container of JPEG XL are made. */
#ifndef FORMAT_BOXES_H
#define FORMAT_BOXES_H

#include "stream/input.h"

/* Bytes that are read from the front. Reading past their end gives zeros. */
struct box_data {
    const unsigned char *bytes;
    size_t size;
};

struct box {
    char type[5];
    struct box_data body;
};

/* Takes a big-endian number of `size` bytes. */
uint64_t box_take_number(struct box_data *data, size_t size);

/* Takes a box. Returns false at the end, or if the box does not fit. */
bool box_take(struct box_data *data, struct box *box);

/* The body of the first box of a type, or no bytes. */
struct box_data box_find(struct box_data data, const char *type);

/* Shows the boxes at the start of the input, as input_peek does, up to the first box of another
 * file or bytes that are no box. Fails if a box is cut off. */
MUST_CHECK int boxes_peek_file(struct input *input, struct box_data *file);

#endif
