/* Gives the tags mastering-display and content-light to a stream and to its encoder. */
#ifndef FORMAT_FFMPEG_HDR_H
#define FORMAT_FFMPEG_HDR_H

#include "format/ffmpeg/ffmpeg_api.h"
#include "stream/tags.h"

MUST_CHECK int hdr_describe_stream(const struct tags *tags, AVStream *stream);

/* Appends ":KEY=VALUE" for each, as x264 and x265 take them. They name the two keys differently. */
MUST_CHECK int hdr_print_parameters(const struct tags *tags, const char *display_key,
                                    const char *light_key, struct buffer *parameters);

#endif
