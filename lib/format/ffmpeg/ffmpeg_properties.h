/* How a decoded frame is to be shown. A container states that for the track, a codec for the frame,
 * and either may be silent. */
#ifndef FORMAT_FFMPEG_PROPERTIES_H
#define FORMAT_FFMPEG_PROPERTIES_H

#include "format/ffmpeg/ffmpeg_pixels.h"

struct side_data {
    const void *data;
    size_t size; /* 0 if there is none */
};

/* What a container states for a whole track. */
struct side_data properties_of_track(const AVStream *stream, enum AVPacketSideDataType type);
MUST_CHECK int properties_add_to_track(AVStream *stream, enum AVPacketSideDataType type,
                                       const void *value, size_t size);

/* Gives a frame the colours, siting and crop of its track, where it has none of its own. */
MUST_CHECK int properties_complete(AVFrame *frame, const AVStream *stream);

/* The quarter turn or mirror that is closest to the display matrix. *is_exact tells whether the
 * matrix is no other turn. */
struct orientation properties_orientation(const AVFrame *frame, const AVStream *stream,
                                          bool *is_exact);

/* Sets icc, mastering-display and content-light where they are stated, and leaves them otherwise,
 * since some codecs state them only on key frames. */
MUST_CHECK int properties_update_lasting(const AVFrame *frame, const AVStream *stream,
                                         struct tags *tags);

/* Sets primaries, transfer and field-order, for the frame once it is upright. */
MUST_CHECK int properties_tag(const AVFrame *frame, const AVStream *stream,
                              struct orientation orientation, struct tags *tags);

#endif
