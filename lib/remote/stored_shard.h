/* Shards that wait, in unlinked files in $TMPDIR.
 *
 * Unlike a spill, a file here is written over once its parcels are gone. Its pages are in the cache
 * by then, and reusing them costs a fraction of what fresh ones do. */
#ifndef REMOTE_STORED_SHARD_H
#define REMOTE_STORED_SHARD_H

#include "stream/sink.h"

/* All zero is an empty store. It and its parcels belong to one thread, but any may read a parcel
 * that is complete. */
struct store {
    struct store_file *files;
};

/* All zero is an empty parcel. */
struct parcel {
    struct store_file *file; /* NULL too if it is part of a file that is not the store's */
    int fd;
    uint64_t offset;
    uint64_t size;
    bool complete;
};

/* Gives an empty parcel a place. Whoever then writes there must keep `size` true. */
MUST_CHECK int parcel_begin(struct parcel *parcel, struct store *store);

/* Begins the parcel, if it has not begun. */
MUST_CHECK int parcel_append(struct parcel *parcel, struct store *store, const void *data,
                             size_t size);

/* Says that nothing more will be added, so that the rest of the file can be used. */
void parcel_complete(struct parcel *parcel);

/* A source that stands just inside the shard of a parcel that holds one, from mark to seal. */
MUST_CHECK struct source *parcel_open_shard(const struct parcel *parcel, const char *name);

/* Fills an empty parcel with the one shard that `write` gives to a sink. */
MUST_CHECK int parcel_write_shard(struct parcel *parcel, struct store *store,
                                  int (*write)(struct sink *sink, void *context), void *context);

/* Verifies a shard from a stream with checksums, and replaces it by a plain one. On failure the
 * parcel is left empty. */
MUST_CHECK int parcel_remove_checksums(struct parcel *parcel, struct store *store);

/* Leaves it empty. */
void parcel_free(struct parcel *parcel);

/* After all its parcels. */
void store_free(struct store *store);

#endif
