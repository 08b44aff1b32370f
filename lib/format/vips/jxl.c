/* JPEG XL, as a bare codestream or in its container. */
#include "format/image/still.h"
#include "format/image/trailer.h"
#include "format/signature.h"
#include "format/vips/boxes.h"
#include "format/vips/jxl_header.h"
#include "format/vips/vips_read.h"
#include "format/vips/vips_write.h"

#define TITLE "JPEG XL"
#define LOADER "jxlload_buffer"

/* Each group of up to 1024 by 1024 pixels takes more than a byte in the table of contents. */
#define MOST_PIXELS_PER_BYTE MIB

enum {
    PART_INDEX_SIZE = 4,

    /* An earlier libvips 8 silently gives only the last frame of an animation. */
    MINOR_VERSION_WITH_FRAMES = 16,

    LARGEST_SIDE = 9999999,
    USUAL_QUALITY = 90,
    USUAL_EFFORT = 4,
    SMALL_EFFORT = 7
};

static enum sniff sniff(const unsigned char *head, size_t size)
{
    static const struct signature signatures[] = {
        {PATTERN("\xff\x0a")},
        {PATTERN("\0\0\0\x0cJXL \r\n\x87\n")},
    };

    return signature_find(head, size, signatures, COUNT_OF(signatures), NULL);
}

/* A bare codestream does not state its length, so it takes the rest of the input. */
static int peek_file(struct input *input, struct box_data *file, struct box_data *codestream)
{
    if (vips_peek_file(input, 1, &file->bytes) < 0)
        return -1;
    if (file->bytes[0] != 0) {
        int status = input_peek(input, SIZE_LIMIT, &file->bytes, &file->size);

        *codestream = *file;
        return status;
    }
    if (boxes_peek_file(input, file) < 0)
        return -1;
    *codestream = box_find(*file, "jxlc");
    if (codestream->size == 0) {
        *codestream = box_find(*file, "jxlp");
        box_take_number(codestream, PART_INDEX_SIZE);
    }
    return 0;
}

static int require_readable(const struct jxl_header *header)
{
    if (header->has_other_channels)
        return fail("found a " TITLE
                    " with other channels than colour and alpha, which is not read");
    if (vips_require(LOADER, TITLE) < 0)
        return -1;
    if (header->is_animation && vips.version(0) == 8 && vips.version(1) < MINOR_VERSION_WITH_FRAMES)
        return fail("found an animated " TITLE ", which needs libvips 8.%d or later",
                    MINOR_VERSION_WITH_FRAMES);
    return 0;
}

static struct pages *open_pages(struct input *input, const struct read_options *options)
{
    struct box_data bytes;
    struct box_data codestream;

    if (peek_file(input, &bytes, &codestream) < 0)
        return NULL;

    struct jxl_header header = jxl_header_parse(codestream.bytes, codestream.size);
    struct vips_file file = {
        .title = TITLE,
        .loader = LOADER,
        .size = bytes.size,
        .most_pixels = bytes.size * MOST_PIXELS_PER_BYTE,
        .may_hide_more = codestream.size == bytes.size && !input_is_photo(input),
        .is_animation = header.is_animation,
        .is_premultiplied = header.is_premultiplied,
        .has_made_profile = header.has_cicp,
        .cicp = header.cicp,
    };

    /* Linear light in 8 bits would lose the shadows. Lossy coding does not depend on the depth that
     * the header states, so libvips is made to ask for 16 bits. */
    if (header.decodes_to_linear) {
        file.srgb_dtype = header.depth_bit ? DTYPE_U8 : DTYPE_U16;
        if (header.depth_bit)
            file.bit_to_set = 8 * (size_t)(codestream.bytes - bytes.bytes) + header.depth_bit;
    }
    return require_readable(&header) == 0 ? vips_open_pages(input, options, &file) : NULL;
}

static int call_saver(const char *operation, struct vips_image *image, struct vips_blob **file,
                      const struct vips_pixels *pixels, const struct write_options *options)
{
    (void)pixels;
    return vips.call(operation, image, file, "Q",
                     options->quality ? (int)options->quality : USUAL_QUALITY, "lossless",
                     options->quality == 100, "effort",
                     options->small ? SMALL_EFFORT : USUAL_EFFORT, NULL);
}

static int encode(struct bitmap *bitmap, const struct write_options *options, struct output *output)
{
    static const struct vips_saver saver = {TITLE, "jxlsave_buffer", LARGEST_SIDE, call_saver};

    return vips_write_bitmap(&saver, bitmap, options, output);
}

const struct format format_jxl = {
    .name = "jxl",
    .settings = SETTING_QUALITY | SETTING_SMALL,
    .sniff = sniff,
    .reader = still_reader,
    .writer = &still_writer,
    .open_pages = open_pages,
    .codec =
        &(const struct codec){
            .holds_alpha = true,
            .holds_u16 = true,
            .holds_icc = true,
            .allows_trailer = true,
            .encode = encode,
        },
};
