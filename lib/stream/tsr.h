/* The reader and the writer of the tensor stream, tsr(5). */
#ifndef STREAM_TSR_H
#define STREAM_TSR_H

#include "stream/output.h"
#include "stream/sink.h"

/* Reads one stream, or several end to end. Owns `input`, even on failure. */
MUST_CHECK struct source *tsr_reader(struct input *input);

/* Makes a reader of a file go on at `offset`, where another reader met a shard's opening mark. It
 * may then read that shard and no further. */
void tsr_reader_seek_shard(struct source *reader, uint64_t offset);

/* The offset of the mark that a reader has just reported as ITEM_SHARD_OPEN. */
uint64_t tsr_reader_shard_offset(const struct source *reader);

/* Borrows `output`. */
MUST_CHECK struct sink *tsr_writer(struct output *output);

/* Sets the error for bytes that stand where a stream should begin, and returns -1. */
int tsr_fail_not_a_stream(const void *bytes, size_t size);

#endif
