/* Buffered bytes to a file or a pipe. Errors name the output. */
#ifndef STREAM_OUTPUT_H
#define STREAM_OUTPUT_H

#include "stream/piece.h"

/* Callers may read these fields, and set `hidden`. */
struct output {
    const char *name;
    int fd;
    bool patchable;     /* a regular file, whose earlier bytes can be written again */
    bool is_named_file; /* a regular file that has not been removed */
    bool hidden;        /* nobody sees it before it is complete, so output_publish need not write */
    uint64_t size;      /* bytes accepted so far */

    uint64_t origin; /* the file offset of the first of them */
    bool is_socket;
    bool is_pipe;
    struct buffer pending;
    struct buffer transit;
};

/* Borrows `fd` and `name`. */
void output_init(struct output *output, int fd, const char *name);

/* Drops whatever has not been flushed. */
void output_free(struct output *output);

MUST_CHECK int output_write(struct output *output, const void *data, size_t size);
MUST_CHECK int output_zeros(struct output *output, size_t size);

/* Moves `size` bytes over from an input, inside the kernel where it can. */
MUST_CHECK int output_copy(struct output *output, struct input *input, uint64_t size);

/* Writes a dense piece. */
MUST_CHECK int output_piece(struct output *output, const struct piece *piece);

/* Overwrites bytes of a patchable output, counted from its first. */
MUST_CHECK int output_patch(struct output *output, uint64_t offset, const void *data, size_t size);

MUST_CHECK int output_flush(struct output *output);

/* Flushes if somebody may be waiting for the bytes. */
MUST_CHECK int output_publish(struct output *output);

#endif
