#include "format/ffmpeg/ffmpeg_gif.h"

#include <string.h>

#include "format/video/palette.h"

/* Stands for the transparent entry: it has the least alpha that FFmpeg takes for opaque. */
#define HALF_OPAQUE 0x80000000U

/* FFmpeg merges equal entries, which moves the later ones. So equal colours are told apart by a
 * little alpha, which GIF does not store. */
static void make_entries_unique(uint32_t *palette)
{
    for (size_t i = 0; i < PALETTE_SIZE; i++) {
        for (size_t before = 0; before < i; before++)
            palette[i] -= palette[i] == palette[before] ? 1U << 24 : 0;
    }
}

int gif_fill_frame(const struct bitmap *bitmap, AVFrame *frame)
{
    const struct palette_job job = {
        .rgba = bitmap->pixels.data,
        .rgba_stride = image_row_size(&bitmap->image, 0),
        .width = bitmap->image.width,
        .height = bitmap->image.height,
        .indices = frame->data[0],
        .index_stride = (size_t)frame->linesize[0],
        .palette = (void *)frame->data[1],
    };

    if (palette_reduce(&job) < 0)
        return -1;
    if (job.palette[PALETTE_TRANSPARENT] == 0)
        job.palette[PALETTE_TRANSPARENT] = HALF_OPAQUE;
    make_entries_unique(job.palette);
    return 0;
}

int gif_mark_transparency(const AVFrame *frame, AVPacket *packet)
{
    /* Of the graphic control extension, which follows the file's header in the first packet. */
    enum {
        HEADER_SIZE = 13 + 3 * PALETTE_SIZE,
        FLAGS = 3,
        TRANSPARENT_INDEX = 6,
        HAS_TRANSPARENT = 1,
        CLEAR_AFTERWARDS = 2 << 2,
    };
    const uint32_t *palette = (const void *)frame->data[1];
    int start = packet->data[0] == 'G' ? HEADER_SIZE : 0;

    if (packet->size <= start + TRANSPARENT_INDEX ||
        memcmp(packet->data + start, "\x21\xf9\x04", FLAGS) != 0)
        return fail("found a frame of GIF without its graphic control extension");

    uint8_t *control = packet->data + start;
    bool has_transparent = palette[PALETTE_TRANSPARENT] == HALF_OPAQUE;
    control[FLAGS] = CLEAR_AFTERWARDS | (has_transparent ? HAS_TRANSPARENT : 0);
    control[TRANSPARENT_INDEX] = PALETTE_TRANSPARENT;
    return 0;
}
