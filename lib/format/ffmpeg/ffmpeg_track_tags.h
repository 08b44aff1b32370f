/* All that decoding a video track takes besides its packets, as the tags of a deferred record. */
#ifndef FORMAT_FFMPEG_TRACK_TAGS_H
#define FORMAT_FFMPEG_TRACK_TAGS_H

#include "format/ffmpeg/ffmpeg_frame.h"

/* `converter` has accepted the video's first frame, and no other. */
MUST_CHECK int track_tags_describe(const struct frame_converter *converter, const AVFrame *first,
                                   struct tags *tags);

/* Fills in a new stream, and puts a converter in the state that the first frame left it in. Values
 * that do not fit are an error. */
MUST_CHECK int track_tags_restore(const struct tags *tags, int64_t max_pixels, AVStream *stream,
                                  struct frame_converter *converter);

/* The codec of video that has this name, or AV_CODEC_ID_NONE. */
enum AVCodecID video_codec_named(const char *name);

#endif
