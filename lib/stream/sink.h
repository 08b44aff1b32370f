/* Where records go: a format's writer, or a layer over others.
 *
 * A record is sink_begin, its payload in any mix of pieces, and sink_end. Nothing counts as
 * complete until sink_finish: a sink that is freed without it leaves a stream without its end. */
#ifndef STREAM_SINK_H
#define STREAM_SINK_H

#include "stream/output.h"
#include "stream/runs.h"
#include "stream/source.h"

struct sink;

/* The current record is sink->record. Only `put` is required. */
struct sink_ops {
    int (*begin)(struct sink *sink);
    int (*put)(struct sink *sink, const struct piece *piece);
    int (*end)(struct sink *sink); /* by now the record's first axis is known */
    int (*open_shard)(struct sink *sink, const struct shard *shard);
    int (*close_shard)(struct sink *sink, const struct shard *shard);
    int (*finish)(struct sink *sink);
    void (*release)(struct sink *sink); /* what the implementation holds, but not the struct */

    /* `put` gets PIECE_MEMORY unless these say that it can do better. */
    bool takes_input; /* PIECE_INPUT too */
    bool takes_runs;  /* PIECE_RUNS, and only those, for a sparse record */
    bool takes_any;   /* each piece as it comes, for a layer that hands it on */

    unsigned accepted; /* by a format's writer: a set of enum content, besides plain records */
};

/* An implementation has this as its first member. */
struct sink {
    const struct sink_ops *ops;
    struct output *output; /* borrowed, if set: what a format's writer writes to */
    struct record record;
    uint64_t written; /* bytes of the current payload, the piece being put included */

    /* The rest belongs to sink.c. */
    struct buffer dense;
    struct buffer split;
    struct runs runs;
};

/* Allocates an implementation of `size` bytes. */
MUST_CHECK void *sink_new(const struct sink_ops *ops, size_t size, struct output *output);
void sink_free(struct sink *sink);

MUST_CHECK int sink_begin(struct sink *sink, const struct record *record);

/* Whole elements, dense or not, whatever the record says. The caller keeps its memory. */
MUST_CHECK int sink_write(struct sink *sink, const void *data, size_t size);
MUST_CHECK int sink_put(struct sink *sink, const struct piece *piece);

/* Moves `size` bytes of a source's payload, or fewer if it ends. */
MUST_CHECK int sink_copy(struct sink *sink, struct source *source, uint64_t size);

/* Fails unless the payload fills the shape. */
MUST_CHECK int sink_end(struct sink *sink);

/* The same, for an open record whose rows may be empty and so cannot be counted by their bytes. */
MUST_CHECK int sink_end_rows(struct sink *sink, uint64_t rows);

/* All three steps: for a payload in memory, and for the current record of a source. */
MUST_CHECK int sink_record(struct sink *sink, const struct record *record, const void *data);
MUST_CHECK int sink_copy_record(struct sink *sink, struct source *source);

MUST_CHECK int sink_open_shard(struct sink *sink, const struct shard *shard);
MUST_CHECK int sink_close_shard(struct sink *sink, const struct shard *shard);

/* Copies the shard that `source` has just opened, with both marks. */
MUST_CHECK int sink_copy_shard(struct sink *sink, struct source *source);

/* Says that all went well. */
MUST_CHECK int sink_finish(struct sink *sink);

#endif
