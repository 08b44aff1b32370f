/* Decodes the images and video that tshard has left compressed: see "Deferred records" in tsr(5).
 */
#ifndef IO_DEFERRED_H
#define IO_DEFERRED_H

#include "format/deferral.h"
#include "format/format.h"

/* A step that gives the items of a stream from its next one on, with the deferred records decoded
 * as the options would have their files. It decodes images ahead on all threads, but reads nothing
 * past the end of a shard before that is asked for. It borrows both arguments; to have it own `in`,
 * set its `inner`. */
MUST_CHECK struct source *deferred_step(struct source *in, const struct read_options *options);

/* Whether decoding a record takes a library that is loaded on demand, and so may be missing on a
 * host. If so, sets a name such as "image/webp" or "video/h264", of a-z, 0-9, _ and / only. */
bool deferred_decoder_of(const struct record *record, struct phrase *name);

/* Loads the decoder of that name, or fails with what to install. */
MUST_CHECK int deferred_require_decoder(const char *name);

/* As sink_copy_shard, but decodes the records for which deferred_decoder_of holds. */
MUST_CHECK int deferred_copy_decoded(struct sink *sink, struct source *shard, unsigned threads);

#endif
