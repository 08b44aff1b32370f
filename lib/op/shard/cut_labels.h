/* Puts the labels of rows, such as the tokens of word vectors, into the shards of those rows. */
#ifndef OP_SHARD_CUT_LABELS_H
#define OP_SHARD_CUT_LABELS_H

#include "stream/row_labels.h"
#include "stream/sink.h"

/* A step that changes nothing, but gives empty labels to the rows of records that have none. Owns
 * `in`, even on failure, and gives NULL for NULL. */
MUST_CHECK struct source *cut_labels_align(struct source *in, struct row_labels *labels);

/* Writes up to `size` bytes of a source as the record `part`, tagged with the labels from row
 * `first` on. These are known only once the rows have been read, so the rows wait in a spill. */
MUST_CHECK int cut_labels_write(struct sink *out, struct record *part, struct source *in,
                                uint64_t size, struct row_labels *labels, uint64_t first);

#endif
