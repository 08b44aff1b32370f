/* Temporary storage for records and shards. Each goes into a spill file as a small stream of its
 * own. */
#ifndef STREAM_SPOOL_H
#define STREAM_SPOOL_H

#include "stream/sink.h"
#include "stream/spill.h"

/* Store the current record of a source, unread so far; or the shard that it has just opened. */
MUST_CHECK int spool_record(struct spill *spill, struct source *source, struct spill_range *range);
MUST_CHECK int spool_shard(struct spill *spill, struct source *source, struct spill_range *range);

/* A source that stands at the stored record, and may read only that; or just inside the shard. */
MUST_CHECK struct source *spool_open_record(const struct spill *spill, struct spill_range range,
                                            const char *name);
MUST_CHECK struct source *spool_open_shard(const struct spill *spill, struct spill_range range,
                                           const char *name);

/* Learns the first axis of an open record, unread so far, by reading it to its end. The payload can
 * then be read as usual. Does nothing if the record is not open. */
MUST_CHECK int spool_settle(struct source *source);

#endif
