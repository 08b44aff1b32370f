/* Writes results on a thread of its own, so that a slow reader never keeps us from the workers. */
#ifndef REMOTE_RESULT_WRITER_H
#define REMOTE_RESULT_WRITER_H

#include "remote/stored_shard.h"
#include "stream/sink.h"

struct outlet;

/* Borrows the sink. Writes to the eventfd `bell` whenever outlet_collect has something to do. */
MUST_CHECK struct outlet *outlet_new(struct sink *sink, int bell);

/* Takes over a parcel that holds a shard, and leaves it empty. */
MUST_CHECK int outlet_put(struct outlet *outlet, struct parcel *parcel);

/* Frees the parcels that have been written. Fails if writing has. */
MUST_CHECK int outlet_collect(struct outlet *outlet);

/* Whether so much is unwritten that no more work should be begun. */
bool outlet_is_full(const struct outlet *outlet);

/* Waits until all is written or, if `abandon`, only the shard that has been begun. Then frees the
 * outlet. */
MUST_CHECK int outlet_close(struct outlet *outlet, bool abandon);

#endif
