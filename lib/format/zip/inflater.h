/* Inflates a raw deflate stream of any size. */
#ifndef FORMAT_INFLATER_H
#define FORMAT_INFLATER_H

#include "stream/input.h"

struct inflater;

/* Borrows the input. */
MUST_CHECK struct inflater *inflater_new(struct input *input);
void inflater_free(struct inflater *inflater);

/* Gives the next `size` bytes, fewer than 2^32. It fails if the stream has fewer. */
MUST_CHECK int inflater_read(struct inflater *inflater, void *data, size_t size);

#endif
