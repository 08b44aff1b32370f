/* Turns images into the frames that an encoder takes. Colours are converted by bitmap_convert;
 * libswscale only rearranges samples. */
#ifndef FORMAT_FFMPEG_FRAME_MAKER_H
#define FORMAT_FFMPEG_FRAME_MAKER_H

#include "format/ffmpeg/ffmpeg_encoder_traits.h"
#include "format/image/convert.h"
#include "format/video/sequence.h"

/* All zero is not open. */
struct frame_maker {
    /* The caller appends a frame's payload to its pixels. Once that is converted, its tags are
     * those that the video must state. */
    struct bitmap bitmap;

    const struct sequence *sequence;
    const struct encoder_traits *traits;
    enum AVPixelFormat format;
    struct image_support support;
    bool separates_alpha; /* from packed pixels, to go with planes of YUV */
    struct buffer alpha;
    struct SwsContext *rearranger;
    struct pool *pool;
};

/* For a sequence that has its first frame. Both pointers are kept. */
MUST_CHECK int frame_maker_open(struct frame_maker *maker, const struct sequence *sequence,
                                const struct encoder_traits *traits);

/* Converts the bitmap's pixels, which `record` describes, into a blank frame. That also gets its
 * colour properties, aspect and field order. */
MUST_CHECK int frame_maker_run(struct frame_maker *maker, const struct record *record,
                               AVFrame *frame);

void frame_maker_free(struct frame_maker *maker);

#endif
