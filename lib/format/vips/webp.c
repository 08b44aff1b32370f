#include "format/vips/webp.h"

#include <string.h>

#include "format/image/bytes.h"
#include "format/image/still.h"
#include "format/image/still_or_sequence.h"
#include "format/signature.h"
#include "format/vips/vips_read.h"

enum {
    CHUNK_HEADER_SIZE = 8,
    FIRST_CHUNK = 12,
    ANIMATION_FLAG = 2,

    LARGEST_SIDE = 16383,
    USUAL_QUALITY = 85,
    USUAL_EFFORT = 4,
    MOST_EFFORT = 6
};

static enum sniff sniff(const unsigned char *head, size_t size)
{
    static const struct signature signature = {PATTERN("RIFF????WEBP")};

    return signature_find(head, size, &signature, 1, NULL);
}

static struct pages *open_pages(struct input *input, const struct read_options *options)
{
    struct vips_file file = {.title = "WebP", .loader = "webpload_buffer", .obeys_exif = true};
    const unsigned char *bytes;

    if (vips_peek_file(input, FIRST_CHUNK, &bytes) < 0)
        return NULL;
    file.size = CHUNK_HEADER_SIZE + load_little_endian(bytes + 4, 4);
    if (vips_peek_file(input, size_max(file.size, FIRST_CHUNK + CHUNK_HEADER_SIZE + 1), &bytes) < 0)
        return NULL;
    file.is_animation = memcmp(bytes + FIRST_CHUNK, "VP8X", 4) == 0 &&
                        bytes[FIRST_CHUNK + CHUNK_HEADER_SIZE] & ANIMATION_FLAG;
    return vips_open_pages(input, options, &file);
}

static int call_saver(const char *operation, struct vips_image *image, struct vips_blob **file,
                      const struct vips_pixels *pixels, const struct write_options *options)
{
    bool is_lossless = options->quality == 100;

    /* For lossless coding the quality is a measure of effort. */
    return vips.call(operation, image, file, "Q",
                     options->quality && !is_lossless ? (int)options->quality : USUAL_QUALITY,
                     "lossless", is_lossless, "effort", options->small ? MOST_EFFORT : USUAL_EFFORT,
                     "strip", pixels->profile_size == 0, NULL);
}

const struct vips_saver webp_saver = {"WebP", "webpsave_buffer", LARGEST_SIDE, call_saver};

static int encode(struct bitmap *bitmap, const struct write_options *options, struct output *output)
{
    return vips_write_bitmap(&webp_saver, bitmap, options, output);
}

const struct format format_webp = {
    .name = "webp",
    .settings = SETTING_QUALITY | SETTING_SMALL | SETTING_RATE | SETTING_AUDIO,
    .sniff = sniff,
    .reader = still_reader,
    .writer = &still_or_sequence_writer,
    .open_pages = open_pages,
    .sequence_writer = &webp_animation_writer,
    .codec =
        &(const struct codec){
            .holds_alpha = true,
            .holds_only_rgb = true,
            .holds_icc = true,
            .allows_trailer = true,
            .encode = encode,
        },
};
