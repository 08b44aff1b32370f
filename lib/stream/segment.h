/* A payload as its stored segments, with offsets from its start. Work on these takes time in
 * proportion to what a sparse record stores, not to its shape. */
#ifndef STREAM_SEGMENT_H
#define STREAM_SEGMENT_H

#include "stream/runs.h"
#include "stream/sink.h"

/* Counted in elements. */
struct segment {
    uint64_t offset;
    size_t length;
    const void *data;
};

/* All zero is ready. It keeps its memory from record to record. */
struct segment_reader {
    struct source *source;
    struct block block;
    struct piece piece;
    uint64_t piece_start;
};

/* Starts on the current record of a source, unread so far. */
void segment_reader_start(struct segment_reader *reader, struct source *source);

/* Gives the next segment, valid until the next call. At the end its length is 0, and its offset is
 * the number of elements in the payload. */
MUST_CHECK int segment_read(struct segment_reader *reader, struct segment *segment);

void segment_reader_free(struct segment_reader *reader);

/* Moves the first `most` elements of `rest`, or all, to the segment that it returns. */
static inline struct segment segment_split(struct segment *rest, uint64_t most, size_t element_size)
{
    struct segment front = {rest->offset, size_min(rest->length, most), rest->data};

    rest->offset += front.length;
    rest->length -= front.length;
    rest->data = (const char *)rest->data + front.length * element_size;
    return front;
}

/* All zero is ready, likewise. */
struct segment_writer {
    struct sink *sink;
    size_t element_size;
    uint64_t written; /* elements that the sink has been given */
    struct runs runs;
};

/* Begins a record in a sink. */
MUST_CHECK int segment_writer_begin(struct segment_writer *writer, struct sink *sink,
                                    const struct record *record);

/* Makes room for `length` elements at `offset`, past all so far, for the caller to fill at once. */
MUST_CHECK void *segment_writer_room(struct segment_writer *writer, uint64_t offset, size_t length);

/* Passes on all that has been given, and zeros after it up to `offset`. */
MUST_CHECK int segment_writer_flush(struct segment_writer *writer, uint64_t offset);

/* Ends the record, which has so many elements. */
MUST_CHECK int segment_writer_end(struct segment_writer *writer, uint64_t elements);

void segment_writer_free(struct segment_writer *writer);

#endif
