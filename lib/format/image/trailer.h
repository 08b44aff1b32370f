/* What follows an image in its input. Cameras put all sorts of data there, even other images. */
#ifndef FORMAT_TRAILER_H
#define FORMAT_TRAILER_H

#include "format/image/bitmap.h"

/* Whether it is a file with the name of a still, in which what follows an image is taken to be a
 * part of it. */
bool input_is_photo(const struct input *input);

/* Skips zeros and white space. */
MUST_CHECK int trailer_skip_padding(struct input *input);

/* Moves from the end of `last`, an image in *format, to the next image and gives its format; or to
 * the end, and gives NULL. */
MUST_CHECK int trailer_find_next(struct input *input, const struct bitmap *last,
                                 const struct format **format);

#endif
