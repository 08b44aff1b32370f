/* Inflates a raw deflate stream of any size: by ISA-L if it is there and worth loading, else by
 * zlib. */
#ifndef FORMAT_INFLATER_H
#define FORMAT_INFLATER_H

#include "stream/input.h"

struct inflater;

/* Borrows a file, all the rest of which is the stream. */
MUST_CHECK struct inflater *inflater_new(struct input *input);
void inflater_free(struct inflater *inflater);

/* Gives the next `size` bytes, fewer than 2^32. It fails if the stream has fewer. */
MUST_CHECK int inflater_read(struct inflater *inflater, void *data, size_t size);

/* A method lowers the sizes by what it has read and written. */
struct inflate_step {
    const unsigned char *in;
    uint32_t in_size;
    unsigned char *out;
    uint32_t out_size;
    bool is_damaged;
};

struct inflate_method {
    size_t state_size;
    int (*start)(void *state); /* which is all zero */
    int (*run)(void *state, struct inflate_step *step);
    void (*release)(void *state); /* may be NULL; also after `start` has failed */
};

#endif
