/* Frames for FFmpeg's encoder of GIF.
 *
 * It takes the transparent index from the first palette only, and leaves an opaque frame on the
 * screen, where it shows through the next. So it is given opaque palettes, and transparency is
 * marked in its packets. */
#ifndef FORMAT_FFMPEG_GIF_H
#define FORMAT_FFMPEG_GIF_H

#include "format/ffmpeg/ffmpeg_api.h"
#include "format/image/bitmap.h"

/* From RGBA of u8 to an allocated frame of PAL8. */
MUST_CHECK int gif_fill_frame(const struct bitmap *bitmap, AVFrame *frame);

/* Takes the packet that such a frame was encoded as. */
MUST_CHECK int gif_mark_transparency(const AVFrame *frame, AVPacket *packet);

#endif
