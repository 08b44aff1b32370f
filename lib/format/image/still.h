/* The reader and the writer of every format that has a codec. */
#ifndef FORMAT_STILL_H
#define FORMAT_STILL_H

#include "format/image/bitmap.h"

/* Reads images that follow one another, in any of these formats, as when files are joined by
 * cat. */
struct source *still_reader(struct input *input, const struct read_options *options);

/* Writes one image. */
struct sink *still_writer(const struct format *format, struct output *output,
                          const struct write_options *options);

/* Decodes the image of a file that holds just one. Returns 1 if it did; 0 if the file holds
 * something else, or more; or -1. */
MUST_CHECK int still_load(struct input *input, const struct read_options *options,
                          struct bitmap *bitmap);

/* The error for a second record to one file. Returns -1. */
int still_fail_second(const struct format *format);

#endif
