/* A GIF of one image is a still. One of several is video, which FFmpeg reads and writes. */
#include "format/image/still.h"
#include "format/image/still_or_sequence.h"
#include "format/signature.h"
#include "format/vips/gif_header.h"
#include "format/vips/vips_read.h"
#include "format/vips/vips_write.h"

/* An image need not cover the whole screen. */
#define MOST_UNCOVERED_PIXELS (4 * MIB)

static enum sniff sniff(const unsigned char *head, size_t size)
{
    static const struct signature signatures[] = {{PATTERN("GIF87a")}, {PATTERN("GIF89a")}};

    return signature_find(head, size, signatures, COUNT_OF(signatures), NULL);
}

static struct pages *open_pages(struct input *input, const struct read_options *options)
{
    struct gif_extent extent;

    if (gif_measure_still(input, &extent) < 0)
        return NULL;

    const struct vips_file file = {
        .title = "GIF",
        .loader = "gifload_buffer",
        .size = extent.size,
        .has_spare_alpha = true, /* encoders declare a transparent colour that they do not use */
        .most_pixels = extent.pixels + MOST_UNCOVERED_PIXELS,
    };
    return vips_open_pages(input, options, &file);
}

static int call_saver(const char *operation, struct vips_image *image, struct vips_blob **file,
                      const struct vips_pixels *pixels, const struct write_options *options)
{
    (void)pixels;
    (void)options;
    return vips.call(operation, image, file, NULL);
}

static int encode(struct bitmap *bitmap, const struct write_options *options, struct output *output)
{
    static const struct vips_saver saver = {"GIF", "gifsave_buffer", UINT16_MAX, call_saver};

    return vips_write_bitmap(&saver, bitmap, options, output);
}

static struct sink *write_as_video(struct output *output, const struct write_options *options)
{
    return writer_new(format_gif.writer, &format_gif, output, options);
}

const struct format format_still_gif = {
    .name = "gif",
    .settings = SETTING_RATE | SETTING_ENCODER | SETTING_AUDIO,
    .sniff = sniff,
    .reader = still_reader,
    .writer = &still_or_sequence_writer,
    .open_pages = open_pages,
    .sequence_writer = &(const struct writer_ops){.create = write_as_video},
    .codec =
        &(const struct codec){
            .holds_alpha = true,
            .holds_only_rgb = true,
            .allows_trailer = true,
            .encode = encode,
        },
};
