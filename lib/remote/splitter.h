/* Cuts a tensor stream into its shards as the bytes come, without ever waiting for more.
 *
 * It follows only the headers of blocks. What lies between a shard's marks is left to the ordinary
 * reader, once the shard is whole. */
#ifndef REMOTE_SPLITTER_H
#define REMOTE_SPLITTER_H

#include "remote/parcel.h"
#include "stream/wire.h"

/* All zero stands before a stream. After an error it can only be freed. */
struct splitter {
    struct parcel parcel; /* the current shard, so far */
    struct wire_header header;
    size_t header_size; /* that has come */
    uint64_t body_left;
    uint64_t position;
    uint64_t stream_start;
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

/* The same for a regular file, whose shards are left where they lie and whose data is not read. At
 * its end *shard is left empty. */
MUST_CHECK int splitter_find(struct splitter *splitter, struct input *file, struct parcel *shard);

/* Fails unless the bytes so far are one or more whole streams. */
MUST_CHECK int splitter_check_end(const struct splitter *splitter);

/* Leaves it all zero. */
void splitter_free(struct splitter *splitter);

#endif
