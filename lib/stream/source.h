/* Where records come from: a format's reader, or a step that wraps another source.
 *
 * source_next moves from item to item. At a record, its payload may be read as dense blocks, or as
 * pieces without copying. What is left unread is skipped. Errors do not name the source until
 * source_locate is called. After one, a source can only be freed. */
#ifndef STREAM_SOURCE_H
#define STREAM_SOURCE_H

#include "stream/block.h"
#include "stream/piece.h"
#include "stream/record.h"
#include "stream/shard.h"

enum item {
    ITEM_END, /* all input has ended well */
    ITEM_RECORD,
    ITEM_SHARD_OPEN,
    ITEM_SHARD_CLOSE,
};

struct source;

struct source_ops {
    /* Fills in `record`, which has been cleared, or `shard`. The last payload has been read. */
    int (*next)(struct source *source, enum item *item);

    /* Describes more of the payload in `piece`, valid until the next call; leaves its size 0 at
     * the end. The last piece has been consumed. The caller checks the total against the shape. */
    int (*piece)(struct source *source, struct piece *piece);

    /* Frees what the implementation holds, but not the struct. May be NULL. */
    void (*release)(struct source *source);
};

/* An implementation has this as its first member. */
struct source {
    const struct source_ops *ops;
    struct input *input;  /* owned, if set: what a format's reader reads */
    struct source *inner; /* owned, if set: what a step reads */

    struct record record; /* the current one; a caller may edit its tags */
    struct shard shard;   /* the current one, or the one just closed */
    bool in_shard;
    const char *name; /* of the file that the current item came from */
    uint64_t records; /* that this file has begun, the current one included */

    /* The rest belongs to source.c and spool.c. */
    bool in_record;
    bool repeating; /* source_next gives `repeated` without moving */
    enum item repeated;
    struct payload {
        struct piece piece; /* what is left of the current one */
        struct piece held;  /* follows it, after a peek */
        uint64_t fetched;
        uint64_t consumed;
        bool ended;
        struct source *replacement; /* owned, if set: gives the pieces instead */
    } payload;
    struct block peeked;
    struct buffer scratch;
};

/* Allocates an implementation of `size` bytes. It owns `input` and `inner`, even on failure. */
MUST_CHECK void *source_new(const struct source_ops *ops, size_t size, struct input *input,
                            struct source *inner);
void source_free(struct source *source);

MUST_CHECK int source_next(struct source *source, enum item *item);

/* Makes the next source_next give once more the item that the last one gave. For a caller that has
 * read one item too far, and none of its payload. */
void source_repeat(struct source *source, enum item item);

/* Copies the current item, name and count of records of `from` to a step. */
MUST_CHECK int source_mirror(struct source *source, const struct source *from, enum item item);

/* The `next` and `piece` of a step that changes nothing: they read from `inner`. */
MUST_CHECK int source_pass_next(struct source *source, enum item *item);
MUST_CHECK int source_pass_piece(struct source *source, struct piece *piece);

/* The `piece` of a reader whose payload is the next bytes of `input`, as many as the shape says. */
MUST_CHECK int source_input_piece(struct source *source, struct piece *piece);

/* Puts the file's name and the record's number before the last error, and returns -1. */
int source_locate(const struct source *source);

/* Reads between 1 and `most` units of `unit` bytes (not 0), dense, or none at the end. From a pipe
 * it waits for the first unit but only briefly for more, so live input gives live output. The
 * block does not depend on the source, and may go to another thread. */
MUST_CHECK int source_take(struct source *source, size_t unit, size_t most, struct block *block);

/* Reads `size` bytes, dense, or fewer if the payload ends. */
MUST_CHECK int source_fill(struct source *source, size_t size, struct block *block);

/* Reads all the rest, dense, and checks that the payload ends well. */
MUST_CHECK int source_load(struct source *source, struct block *block);

/* Shows what source_fill would read, and leaves it to be read. */
MUST_CHECK int source_peek(struct source *source, size_t size, const void **data, size_t *count);

/* Call this before reserving `memory` bytes because of a record's stated shape. For a large size,
 * it fails unless a file holds the payload or a pipe delivers 1/INPUT_GROWTH_FACTOR of that
 * size. */
MUST_CHECK int source_confirm_size(struct source *source, uint64_t memory);

/* Gives up to `most` bytes without copying, valid until the next call. Size 0 is the end. */
MUST_CHECK int source_piece(struct source *source, uint64_t most, struct piece *piece);

/* For element-wise work that keeps zeros: gives about `most` stored elements in memory, as runs if
 * that is how they came, else dense by way of `block`. It waits as source_take does. */
MUST_CHECK int source_take_piece(struct source *source, size_t most, struct block *block,
                                 struct piece *piece);

/* Passes over `size` bytes, or fewer if the payload ends. In a file they are not read. */
MUST_CHECK int source_skip(struct source *source, uint64_t size);

/* Waits until it is known whether the payload has more. */
MUST_CHECK int source_payload_ended(struct source *source, bool *ended);

/* For the `input` of a piece that a step has made from what it last read. */
static inline struct input *source_live_input(const struct source *source)
{
    return source->payload.piece.input;
}

/* The length of the first axis: of an open record, the rows read so far. A scalar has 1. */
uint64_t source_rows(const struct source *source);

#endif
