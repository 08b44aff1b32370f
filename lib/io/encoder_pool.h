/* Encodes and writes many image files on all threads, while the caller computes the next ones. */
#ifndef IO_ENCODER_POOL_H
#define IO_ENCODER_POOL_H

#include "format/format.h"
#include "io/staged_file.h"

struct encoder_pool;

/* `format` has a codec. The options must outlive the pool. `replacements` is as for
 * outfile_commit_or_stage. */
MUST_CHECK struct encoder_pool *encoder_pool_new(const struct format *format,
                                                 const struct write_options *options,
                                                 struct staged_files *replacements);

/* As target_open, for one file at a time. But finishing the sink only starts the writing, and a
 * failure of that is reported by a later sink or by encoder_pool_finish. */
MUST_CHECK struct sink *encoder_pool_open_file(struct encoder_pool *pool, const char *path);

/* Waits until all files whose sinks were finished are written. */
MUST_CHECK int encoder_pool_finish(struct encoder_pool *pool);

/* Files whose sinks were finished are still written, so that a failure leaves the same files for
 * any number of threads. */
void encoder_pool_free(struct encoder_pool *pool);

#endif
