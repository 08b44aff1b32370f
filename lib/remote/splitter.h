/* Cuts a tensor stream into its shards as the bytes come, without ever waiting for more.
 *
 * It follows only the headers of blocks. What lies between a shard's marks is left to the ordinary
 * reader, once the shard is whole. A shard that has checksums is verified and written anew without
 * them, so every shard that it gives fits into a plain stream. */
#ifndef REMOTE_SPLITTER_H
#define REMOTE_SPLITTER_H

#include "remote/stored_shard.h"
#include "stream/wire.h"

/* All zero stands before a stream. After an error it can only be freed. */
struct splitter {
    struct parcel parcel; /* the current shard, so far */
    struct wire_header header;
    size_t header_size; /* that has come */
    uint64_t body_left;
    uint64_t position;
    uint64_t stream_start;
    enum wire_version version;
    bool in_stream;
    bool in_shard;
};

struct bytes {
    const unsigned char *data;
    size_t size;
};

/* Takes bytes off the front of `rest` until they run out or a shard ends. Then *shard is that
 * shard, for the caller to free; otherwise it is left empty. An error of the store has a place
 * (error.located), and one of the stream has none. */
MUST_CHECK int splitter_feed(struct splitter *splitter, struct store *store, struct bytes *rest,
                             struct parcel *shard);

/* The same for a regular file, whose plain shards are left where they lie, unread. At
 * its end *shard is left empty. */
MUST_CHECK int splitter_find(struct splitter *splitter, struct store *store, struct input *file,
                             struct parcel *shard);

/* Fails unless the bytes so far are one or more whole streams. */
MUST_CHECK int splitter_check_end(const struct splitter *splitter);

/* Leaves it all zero. */
void splitter_free(struct splitter *splitter);

#endif
