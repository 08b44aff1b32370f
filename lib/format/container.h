/* The kinds of file that ffmpeg is asked to read, told by their first bytes.
 *
 * ffmpeg is never left to guess: it would follow a playlist to other files and to the network. */
#ifndef FORMAT_CONTAINER_H
#define FORMAT_CONTAINER_H

#include "format/format.h"

enum sniff container_sniff(const unsigned char *head, size_t size);

/* Gives ffmpeg's name for what has been sniffed, or refuses it by name. Consumes nothing. */
MUST_CHECK int container_identify(struct input *input, const char **demuxer);

/* Whether it takes seeking to read the container that starts `input`. Consumes nothing. */
MUST_CHECK int container_needs_seeking(struct input *input, const char *demuxer, bool *needs);

#endif
