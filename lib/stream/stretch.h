/* A payload as the stretches of it that are stored, with offsets from its start: the view for work
 * whose cost should follow what a sparse record holds rather than its shape. */
#ifndef STREAM_STRETCH_H
#define STREAM_STRETCH_H

#include "stream/runs.h"
#include "stream/sink.h"

/* Counted in elements. */
struct stretch {
    uint64_t offset;
    size_t length;
    const void *data;
};

/* All zero is ready. It keeps its memory from record to record. */
struct stretch_reader {
    struct source *source;
    struct block block;
    struct piece piece;
    uint64_t piece_start;
};

/* Starts on the current record of a source, unread so far. */
void stretch_reader_start(struct stretch_reader *reader, struct source *source);

/* Gives the next stretch, valid until the next call. At the end its length is 0, and its offset is
 * the number of elements in the payload. */
MUST_CHECK int stretch_read(struct stretch_reader *reader, struct stretch *stretch);

void stretch_reader_free(struct stretch_reader *reader);

/* Moves the first `most` elements of `rest`, or all, to the stretch that it returns. */
static inline struct stretch stretch_split(struct stretch *rest, uint64_t most, size_t element_size)
{
    struct stretch front = {rest->offset, size_min(rest->length, most), rest->data};

    rest->offset += front.length;
    rest->length -= front.length;
    rest->data = (const char *)rest->data + front.length * element_size;
    return front;
}

/* All zero is ready, likewise. */
struct stretch_writer {
    struct sink *sink;
    size_t element_size;
    uint64_t written; /* elements that the sink has been given */
    struct runs runs;
};

/* Begins a record in a sink. */
MUST_CHECK int stretch_writer_begin(struct stretch_writer *writer, struct sink *sink,
                                    const struct record *record);

/* Makes room for `length` elements at `offset`, past all so far, for the caller to fill at once. */
MUST_CHECK void *stretch_writer_room(struct stretch_writer *writer, uint64_t offset, size_t length);

/* Passes on all that has been given, and zeros after it up to `offset`. */
MUST_CHECK int stretch_writer_flush(struct stretch_writer *writer, uint64_t offset);

/* Ends the record, which has so many elements. */
MUST_CHECK int stretch_writer_end(struct stretch_writer *writer, uint64_t elements);

void stretch_writer_free(struct stretch_writer *writer);

#endif
