/* The parameters of YUV4MPEG2, in the header line and in the line before each frame. */
#ifndef FORMAT_Y4M_HEADER_H
#define FORMAT_Y4M_HEADER_H

#include "format/video/clip.h"

#define Y4M_MAGIC "YUV4MPEG2 "
#define Y4M_FRAME "FRAME"

/* These take the text after the line's first word, and overwrite it. What has no place in a clip
 * is added to `tags`: field-order, primaries, transfer, mastering-display and content-light. */
MUST_CHECK int y4m_parse_header(char *parameters, struct clip *clip, struct tags *tags);
MUST_CHECK int y4m_parse_frame(char *parameters, struct tags *tags);

/* Fails unless the format holds such pixels. */
MUST_CHECK int y4m_check_image(const struct image *image);

/* Prints both lines into empty buffers. Warnings name the output `name`. */
MUST_CHECK int y4m_print_lines(const struct clip *clip, const struct tags *tags, const char *name,
                               struct buffer *header, struct buffer *frame);

#endif
