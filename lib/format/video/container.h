/* The kinds of file that FFmpeg is asked to read, detected by their first bytes.
 *
 * FFmpeg is never left to guess: it would follow a playlist to other files and to the network. */
#ifndef FORMAT_CONTAINER_H
#define FORMAT_CONTAINER_H

#include "format/format.h"

enum sniff container_sniff(const unsigned char *head, size_t size);

/* Gives FFmpeg's name for what has just been sniffed. Consumes nothing. */
MUST_CHECK int container_identify(struct input *input, const char **demuxer);

/* Whether the container that starts `input` can be decoded as it comes. If not, it takes seeking to
 * read it, or to check its length. Consumes nothing. */
MUST_CHECK int container_can_stream(struct input *input, const char *demuxer, bool *can);

/* Fails if the rest of a file is shorter than its own structure says, which FFmpeg often does not
 * notice. Consumes nothing. */
MUST_CHECK int container_check_length(const struct input *input, const char *demuxer);

#endif
