/* Decoded frames as records. */
#ifndef FORMAT_FFMPEG_FRAME_H
#define FORMAT_FFMPEG_FRAME_H

#include "format/ffmpeg/ffmpeg_decoder.h"
#include "format/ffmpeg/ffmpeg_pixels.h"

/* Set the first two fields, and leave the rest zero. */
struct frame_converter {
    const struct video_decoder *decoder;
    const char *name; /* for warnings */

    struct pixel_reader pixels; /* gives the payload */
    struct tags lasting;
    bool was_resized;
    bool was_converted;
};

/* Call this for each frame as it is decoded, whether or not it becomes a record. */
MUST_CHECK int frame_converter_accept(struct frame_converter *converter, AVFrame *frame);

/* Describes a frame that is shown until `end` in a cleared record, and starts on its payload. */
MUST_CHECK int frame_converter_begin(struct frame_converter *converter,
                                     const struct timed_frame *timed, int64_t end,
                                     struct record *record);

void frame_converter_free(struct frame_converter *converter);

#endif
