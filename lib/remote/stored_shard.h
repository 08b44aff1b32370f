/* Temporary storage for shards, in unlinked files in $TMPDIR.
 *
 * A file is overwritten once all its shards are freed. Its pages are in the page cache by then, and
 * reusing them is much cheaper than allocating new ones. */
#ifndef REMOTE_STORED_SHARD_H
#define REMOTE_STORED_SHARD_H

#include "stream/sink.h"

/* All zero is an empty store. The store and its shards belong to one thread, but any thread may
 * read a shard that is complete. */
struct shard_store {
    struct store_file *files;
};

/* A range of a file that holds a shard, or the raw output of a --fresh command. All zero is
 * empty. */
struct stored_shard {
    struct store_file *file; /* NULL if it is empty, or lies in the input file */
    int fd;
    uint64_t offset;
    uint64_t size;
    bool complete;
};

/* Reserves a position in the store. A caller that writes there must update `size`. */
MUST_CHECK int stored_shard_begin(struct stored_shard *stored, struct shard_store *store);

/* Calls stored_shard_begin first, if needed. */
MUST_CHECK int stored_shard_append(struct stored_shard *stored, struct shard_store *store,
                                   const void *data, size_t size);

/* Marks the end of the data, so that other shards can use the rest of the file. */
void stored_shard_complete(struct stored_shard *stored);

/* Returns a source that is positioned just after the shard's opening mark. */
MUST_CHECK struct source *stored_shard_open(const struct stored_shard *stored, const char *name);

/* Fills an empty `stored` with the one shard that `write` gives to a sink. */
MUST_CHECK int stored_shard_write(struct stored_shard *stored, struct shard_store *store,
                                  int (*write)(struct sink *sink, void *context), void *context);

/* Verifies a shard that has checksums, and replaces it by one without. A failure leaves it
 * empty. */
MUST_CHECK int stored_shard_remove_checksums(struct stored_shard *stored,
                                             struct shard_store *store);

/* Leaves it empty. */
void stored_shard_free(struct stored_shard *stored);

/* Free all its shards first. */
void shard_store_free(struct shard_store *store);

#endif
