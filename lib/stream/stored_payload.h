/* A dense payload kept for reading in any order: in place if it is in a file, else in memory if it
 * is small, else in a spill. */
#ifndef STREAM_STORED_PAYLOAD_H
#define STREAM_STORED_PAYLOAD_H

#include "stream/source.h"
#include "stream/spill.h"

/* All zero is empty. Filling it again replaces what it held. */
struct stored_payload {
    uint64_t size;
    struct buffer memory;
    struct input *file; /* the bytes start at its position */
    struct spill spill; /* while it is being filled */
    struct buffer scratch;
};

/* Takes the rest of a source's payload. The result does not depend on the source afterwards. */
MUST_CHECK int stored_payload_take(struct stored_payload *stored, struct source *source);

/* Takes one dense piece. */
MUST_CHECK int stored_payload_take_piece(struct stored_payload *stored, const struct piece *piece);

/* Takes the next `size` bytes if they can stay in their file, which sets `file`. Else takes none.
 */
MUST_CHECK int stored_payload_take_in_place(struct stored_payload *stored, struct source *source,
                                            uint64_t size);

/* Fill an empty one piece by piece, and then make it readable. */
MUST_CHECK int stored_payload_append(struct stored_payload *stored, struct piece piece);
MUST_CHECK int stored_payload_finish(struct stored_payload *stored);

/* Safe from several threads at once. */
MUST_CHECK int stored_payload_read(const struct stored_payload *stored, uint64_t offset,
                                   size_t size, void *data);

/* Folds all the bytes into *hash. */
MUST_CHECK int stored_payload_hash(const struct stored_payload *stored, uint64_t *hash);

void stored_payload_free(struct stored_payload *stored);

#endif
