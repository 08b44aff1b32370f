/* The reader and the writer of every format that has a codec. */
#ifndef FORMAT_STILL_H
#define FORMAT_STILL_H

#include "format/image/bitmap.h"

/* Reads images that follow one another, in any of these formats, as when files are joined by
 * cat. */
struct source *still_reader(struct input *input, const struct read_options *options);

/* Writes one image. */
extern const struct writer_ops still_writer;

/* Decodes the image of a file that holds just one, and describes it in a cleared record.
 * Returns 1 if it did; 0 if the file holds something else, or more; or -1. */
MUST_CHECK int still_load(struct input *input, const struct read_options *options,
                          struct bitmap *bitmap, struct record *record);

/* Whether a record is a page or a timed frame, so that its source may give more. */
bool still_is_one_of_several(const struct record *record);

/* Whether a record must go to the format's writer, because `encode` of its codec cannot take it: it
 * is a plain array for TIFF, or it may be followed by other pages or frames of the same file.
 * `is_alone` says that none will follow. */
bool still_needs_writer(const struct format *format, const struct record *record, bool is_alone);

/* The error for a second record to one file. Returns -1. */
int still_fail_second(const struct format *format);

#endif
