/* HEIC and AVIF: images coded as HEVC or as AV1, in one container. */
#include "format/image/still.h"
#include "format/signature.h"
#include "format/vips/heif_header.h"
#include "format/vips/vips_read.h"
#include "format/vips/vips_write.h"

enum {
    LARGEST_SIDE = 16384, /* that libvips reads back */
    HEIC_QUALITY = 60,
    AVIF_QUALITY = 70,

    /* Each step from here doubles the time of the AV1 encoder, for a few percent of the size. */
    USUAL_EFFORT = 2,
    SMALL_EFFORT = 5,

    /* For u16. Few decoders of HEVC take more than 10, and at 10 libheif 1.15 gives the AV1 encoder
     * a wrong profile, so that it aborts. */
    HEIC_DEEP_BITS = 10,
    AVIF_DEEP_BITS = 12
};

/* Brands of sequences, such as avis and msf1, are video. */
static enum sniff sniff_heic(const unsigned char *head, size_t size)
{
    static const struct signature brands[] = {
        {PATTERN("\0\0??ftyphei?")},
        {PATTERN("\0\0??ftypmif?")},
    };

    return signature_find(head, size, brands, COUNT_OF(brands), NULL);
}

static enum sniff sniff_avif(const unsigned char *head, size_t size)
{
    static const struct signature brand = {PATTERN("\0\0??ftypavif")};

    return signature_find(head, size, &brand, 1, NULL);
}

/* libheif applies the rotation and the mirroring, which an EXIF orientation only repeats. */
static struct pages *open_pages(struct input *input, const struct read_options *options)
{
    struct box_data bytes;

    if (boxes_peek_file(input, &bytes) < 0)
        return NULL;

    struct heif_header header = heif_header_parse(bytes);
    const struct vips_file file = {
        .title =
            bytes.size > 0 && sniff_avif(bytes.bytes, bytes.size) == SNIFF_YES ? "AVIF" : "HEIF",
        .loader = "heifload_buffer",
        .size = bytes.size,
        .is_premultiplied = header.is_premultiplied,
        .cicp = header.cicp,
        .aspect = header.aspect,
    };
    return vips_open_pages(input, options, &file);
}

static int save_heic(const char *operation, struct vips_image *image, struct vips_blob **file,
                     const struct vips_pixels *pixels, const struct write_options *options)
{
    return vips.call(operation, image, file, "compression", VIPS_HEIF_COMPRESSION_HEVC, "Q",
                     options->quality ? (int)options->quality : HEIC_QUALITY, "bitdepth",
                     pixels->image.dtype == DTYPE_U16 ? HEIC_DEEP_BITS : 8, "strip",
                     pixels->profile_size == 0, NULL);
}

static int save_avif(const char *operation, struct vips_image *image, struct vips_blob **file,
                     const struct vips_pixels *pixels, const struct write_options *options)
{
    return vips.call(operation, image, file, "compression", VIPS_HEIF_COMPRESSION_AV1, "Q",
                     options->quality ? (int)options->quality : AVIF_QUALITY, "bitdepth",
                     pixels->image.dtype == DTYPE_U16 ? AVIF_DEEP_BITS : 8, "effort",
                     options->small ? SMALL_EFFORT : USUAL_EFFORT, "strip",
                     pixels->profile_size == 0, NULL);
}

static int encode_heic(struct bitmap *bitmap, const struct write_options *options,
                       struct output *output)
{
    static const struct vips_saver saver = {"HEIC", "heifsave_buffer", LARGEST_SIDE, save_heic};

    return vips_write_bitmap(&saver, bitmap, options, output);
}

/* libvips cannot be given code points, so they replace the unspecified ones that libheif writes in
 * an AVIF. In a HEIC it writes none. */
static int encode_avif(struct bitmap *bitmap, const struct write_options *options,
                       struct output *output)
{
    static const struct vips_saver saver = {"AVIF", "heifsave_buffer", LARGEST_SIDE, save_avif};
    struct vips_pixels pixels = vips_pixels_of(bitmap);
    struct buffer *file = &bitmap->scratch;
    struct cicp cicp;

    if (vips_encode(&saver, &pixels, options, file) < 0)
        return -1;
    if (cicp_from_tags(&bitmap->tags, &cicp) && !heif_header_set_cicp(file, cicp))
        return fail("this libvips cannot mark AVIF as HDR: write png, or use icolor --srgb");
    return output_write(output, file->data, file->size);
}

const struct format format_heic = {
    .name = "heic",
    .extensions = {"heif", "hif"},
    .settings = SETTING_QUALITY,
    .sniff = sniff_heic,
    .reader = still_reader,
    .writer = &still_writer,
    .open_pages = open_pages,
    .codec =
        &(const struct codec){
            .holds_alpha = true,
            .holds_u16 = true,
            .holds_only_rgb = true,
            .holds_icc = true,
            .allows_trailer = true,
            .encode = encode_heic,
        },
};

const struct format format_avif = {
    .name = "avif",
    .settings = SETTING_QUALITY | SETTING_SMALL,
    .sniff = sniff_avif,
    .reader = still_reader,
    .writer = &still_writer,
    .open_pages = open_pages,
    .codec =
        &(const struct codec){
            .holds_alpha = true,
            .holds_u16 = true,
            .holds_only_rgb = true,
            .holds_icc = true,
            .holds_cicp = true,
            .allows_trailer = true,
            .encode = encode_avif,
        },
};
