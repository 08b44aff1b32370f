/* The reader and the writer of the tensor stream, tsr(5). */
#ifndef STREAM_TSR_H
#define STREAM_TSR_H

#include "stream/output.h"
#include "stream/sink.h"
#include "stream/wire.h"

/* Reads one stream, or several end to end. Owns `input`, even on failure. */
MUST_CHECK struct source *tsr_reader(struct input *input);

/* Where a shard's opening mark lies in a file, and in what kind of stream. */
struct tsr_place {
    uint64_t offset;
    enum wire_version version;
};

/* Makes a reader of a file go on at a shard. It may then read that shard and no further. */
void tsr_reader_seek_shard(struct source *source, struct tsr_place place);

/* The place of the mark that a reader has just reported as ITEM_SHARD_OPEN. */
struct tsr_place tsr_reader_shard_place(const struct source *source);

/* These borrow `output`. The first writes a plain stream, and the second one with checksums. */
MUST_CHECK struct sink *tsr_writer(struct output *output);
MUST_CHECK struct sink *tsr_checked_writer(struct output *output);

/* Sets the error for bytes that stand where a stream should begin, and returns -1. */
int tsr_fail_not_a_stream(const void *bytes, size_t size);

#endif
