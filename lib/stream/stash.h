/* A dense payload kept for reading in any order: where it lies if that is a file, else in memory
 * if it is small, else in a spill. */
#ifndef STREAM_STASH_H
#define STREAM_STASH_H

#include "stream/source.h"

/* All zero is empty. Filling it again replaces what it held. */
struct stash {
    uint64_t size;
    struct buffer memory;
    struct input *file; /* the bytes start at its position */
};

/* Takes the rest of a source's payload. The stash does not depend on the source afterwards. */
MUST_CHECK int stash_payload(struct stash *stash, struct source *source);

/* Takes one dense piece. */
MUST_CHECK int stash_piece(struct stash *stash, const struct piece *piece);

/* Safe from several threads at once. */
MUST_CHECK int stash_read(const struct stash *stash, uint64_t offset, size_t size, void *data);

/* Folds all the bytes into *hash. */
MUST_CHECK int stash_hash(const struct stash *stash, uint64_t *hash);

void stash_free(struct stash *stash);

#endif
