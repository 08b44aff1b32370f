/* What a file of stills holds, found with as little decoding as its format allows. The input is a
 * regular file, and errors do not name it. */
#ifndef FORMAT_STILL_FILE_H
#define FORMAT_STILL_FILE_H

#include "format/image/bitmap.h"

/* If the file holds one image, reads its bytes, describes them in a cleared record as deferred, and
 * returns 1. Returns 0 if it holds something else or more, or -1. Damage may go unnoticed, unless
 * the options' deferral checks images. `bitmap` is scratch space. */
MUST_CHECK int still_file_defer(struct input *input, const struct read_options *options,
                                struct bitmap *bitmap, struct buffer *bytes, struct record *record);

/* The pages or frames that the file's header lists: 1 if its format has none, and 0 if it is no
 * still. */
MUST_CHECK int still_file_count(struct input *input, uint64_t *count);

#endif
