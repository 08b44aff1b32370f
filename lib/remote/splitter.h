/* Splits a tensor stream into its shards as the bytes arrive, without blocking.
 *
 * It parses only block headers. The ordinary reader checks the contents once a shard is complete. A
 * shard that has checksums is verified and rewritten without them, so every shard that it returns
 * fits into a plain stream. */
#ifndef REMOTE_SPLITTER_H
#define REMOTE_SPLITTER_H

#include "remote/stored_shard.h"
#include "stream/wire.h"

/* All zero is the state before a stream. After an error it can only be freed. */
struct splitter {
    struct stored_shard current; /* the current shard, so far */
    struct wire_header header;
    size_t header_size; /* bytes of it so far */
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

/* Consumes bytes of `rest` until they run out or a shard ends. If a shard ends, *shard is set to it
 * and the caller must free it; otherwise *shard is left empty. error.located is set for an error of
 * the store, and not for an error in the stream. */
MUST_CHECK int splitter_feed(struct splitter *splitter, struct shard_store *store,
                             struct bytes *rest, struct stored_shard *shard);

/* The same for a regular file. A shard without checksums is not copied: *shard refers to the file.
 * At the end of the file, *shard is left empty. */
MUST_CHECK int splitter_find(struct splitter *splitter, struct shard_store *store,
                             struct input *file, struct stored_shard *shard);

/* Fails unless the bytes so far are one or more whole streams. */
MUST_CHECK int splitter_check_end(const struct splitter *splitter);

/* Leaves it all zero. */
void splitter_free(struct splitter *splitter);

#endif
