/* Many files of stills, encoded and written on all threads while the next ones are made. */
#ifndef IO_ENCODER_POOL_H
#define IO_ENCODER_POOL_H

#include "format/format.h"
#include "io/staged_file.h"

struct album;

/* `format` has a codec. The options must outlive the album. */
/* `replacements` is as for outfile_commit_or_stage. */
MUST_CHECK struct album *album_new(const struct format *format, const struct write_options *options,
                                   struct staged_files *replacements);

/* As target_open, for one page at a time. But finishing the sink only starts the writing, and a
 * failure of that is reported by a later page or by album_finish. */
MUST_CHECK struct sink *album_open_page(struct album *album, const char *path);

/* Waits until all finished pages are in their places. */
MUST_CHECK int album_finish(struct album *album);

/* Finished pages are still written, so that a failure leaves the same files on any threads. */
void album_free(struct album *album);

#endif
