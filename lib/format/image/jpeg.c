/* JPEG, by libjpeg. */
#include "format/image/still.h"

#define MAGIC "\xff\xd8\xff"

#ifdef HAVE_LIBJPEG

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "format/image/exif.h"

#define OUTPUT_STEP (64 * KIB)

enum {
    DEFAULT_QUALITY = 90,
    /* Above this, halving the resolution of colour would be the greater loss. */
    HIGHEST_SUBSAMPLED_QUALITY = 90,
    /* Huffman coding spends a bit on each block of 64 pixels. */
    MOST_PIXELS_PER_BYTE = 64 * 8,
    /* Some cameras leave a few bytes between the end of a scan and the next marker. */
    HARMLESS_EXTRA_BYTES = 8,
    ROWS_AT_ONCE = 16
};

/* What libjpeg's callbacks find as `client_data`. */
struct client {
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    const char *context; /* for libjpeg's errors */
    struct input *input;
    size_t exposed; /* bytes of the input's buffer that libjpeg was given */
    bool in_scans;
    bool warned;
    struct output *output;
    struct buffer *packed;
};

static void on_error(j_common_ptr jpeg)
{
    struct client *client = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];

    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        error_set_memory();
    else
        error_set(ERROR_DATA, "%s: %s", client->context, message);
    longjmp(client->escape, 1);
}

/* libjpeg only warns of damage, and invents the missing pixels. Treats that as an error. */
static void on_message(j_common_ptr jpeg, int level)
{
    struct client *client = jpeg->client_data;
    int code = jpeg->err->msg_code;

    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
        code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC)
        return;
    if (code != JWRN_EXTRANEOUS_DATA)
        on_error(jpeg);
    if (client->in_scans && !client->warned && jpeg->err->msg_parm.i[0] > HARMLESS_EXTRA_BYTES) {
        warning("%s: found %d bytes too many in a JPEG, which may be damaged", client->input->name,
                jpeg->err->msg_parm.i[0]);
        client->warned = true;
    }
}

static struct jpeg_error_mgr *catch_errors(struct client *client)
{
    jpeg_std_error(&client->errors);
    client->errors.error_exit = on_error;
    client->errors.emit_message = on_message;
    return &client->errors;
}

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

/* libjpeg reads from the input's own buffer. */
static boolean fill_input(j_decompress_ptr jpeg)
{
    struct client *client = jpeg->client_data;

    input_consume(client->input, client->exposed);
    if (input_peek(client->input, 1, &jpeg->src->next_input_byte, &client->exposed) < 0)
        longjmp(client->escape, 1);
    if (client->exposed == 0) {
        error_set(ERROR_DATA, "cut off after %zu bytes, expected the rest of a JPEG",
                  (size_t)client->input->position);
        longjmp(client->escape, 1);
    }
    jpeg->src->bytes_in_buffer = client->exposed;
    return TRUE;
}

/* Consumes what libjpeg has read, so that we can use the input until it asks for more. */
static void sync_input(j_decompress_ptr jpeg)
{
    struct client *client = jpeg->client_data;

    input_consume(client->input, client->exposed - jpeg->src->bytes_in_buffer);
    client->exposed = jpeg->src->bytes_in_buffer = 0;
}

static void skip_bytes(j_decompress_ptr jpeg, long count)
{
    size_t rest = count > 0 ? (size_t)count : 0;

    while (rest > jpeg->src->bytes_in_buffer) {
        rest -= jpeg->src->bytes_in_buffer;
        fill_input(jpeg);
    }
    jpeg->src->next_input_byte += rest;
    jpeg->src->bytes_in_buffer -= rest;
}

static bool has_label(jpeg_saved_marker_ptr marker, const char *label, size_t size)
{
    return marker->data_length >= size && memcmp(marker->data, label, size) == 0;
}

/* A number from the first marker that begins with `label` and has it. */
static uint32_t marked_number(j_decompress_ptr jpeg, const char *label, size_t size,
                              enum exif_tag tag)
{
    uint32_t number = 0;

    for (jpeg_saved_marker_ptr each = jpeg->marker_list; each && !number; each = each->next) {
        if (has_label(each, label, size))
            number = exif_number(each->data + size, each->data_length - size, tag);
    }
    return number;
}

static struct attachments listed_attachments(j_decompress_ptr jpeg)
{
    static const char label[] = "MPF";
    uint32_t images = marked_number(jpeg, label, sizeof label, EXIF_IMAGE_COUNT);
    struct attachments listed = {images - (images > 0)};
    jpeg_saved_marker_ptr marker = jpeg->marker_list;

    while (marker && !has_label(marker, label, sizeof label))
        marker = marker->next;
    for (size_t i = 0; marker && i < COUNT_OF(listed.sizes); i++)
        listed.sizes[i] =
            exif_image_size(marker->data + sizeof label, marker->data_length - sizeof label, i + 1);
    return listed;
}

/* Viewers ignore a profile that is incomplete, or is for another colour space. */
static int read_profile(j_decompress_ptr jpeg, struct tags *tags)
{
    const char *space = jpeg->out_color_space == JCS_GRAYSCALE ? "GRAY" : "RGB ";
    unsigned char *profile = NULL;
    unsigned size = 0;
    int status = 0;

    if (jpeg->out_color_space != JCS_CMYK && jpeg_read_icc_profile(jpeg, &profile, &size) &&
        size >= 128 && memcmp(profile + 16, space, 4) == 0)
        status = tags_set(tags, "icc", TAG_BYTES, profile, size);
    free(profile);
    return status;
}

/* CMYK is stored inverted, as Photoshop does: 255 is no ink. */
static void cmyk_to_rgb(unsigned char *rgb, const unsigned char *cmyk, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t channel = 0; channel < 3; channel++)
            rgb[3 * i + channel] =
                (unsigned char)((cmyk[4 * i + channel] * cmyk[4 * i + 3] + 127) / 255);
    }
}

static int read_rows(j_decompress_ptr jpeg, struct bitmap *bitmap)
{
    bool is_cmyk = jpeg->out_color_space == JCS_CMYK;
    size_t width = jpeg->output_width;
    size_t row_size = width * (size_t)jpeg->output_components;
    JSAMPROW rows[ROWS_AT_ONCE];

    if (is_cmyk && buffer_prepare(&bitmap->scratch, ROWS_AT_ONCE, row_size) < 0)
        return -1;
    while (jpeg->output_scanline < jpeg->output_height) {
        size_t y = jpeg->output_scanline;
        size_t count = size_min(ROWS_AT_ONCE, jpeg->output_height - y);
        unsigned char *pixels = bitmap->pixels.data + y * width * bitmap_pixel_size(bitmap);

        for (size_t i = 0; i < count; i++)
            rows[i] = (is_cmyk ? bitmap->scratch.data : pixels) + i * row_size;
        count = jpeg_read_scanlines(jpeg, rows, (JDIMENSION)count);
        if (is_cmyk)
            cmyk_to_rgb(pixels, bitmap->scratch.data, count * width);
    }
    return 0;
}

static int read_image(j_decompress_ptr jpeg, struct bitmap *bitmap)
{
    struct client *client = jpeg->client_data;

    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_save_markers(jpeg, JPEG_APP0 + 2, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return fail("found a JPEG of %d components, expected 1, 3 or 4", jpeg->num_components);

    uint32_t orientation = marked_number(jpeg, "Exif\0", sizeof "Exif\0", EXIF_ORIENTATION);
    struct attachments attachments = listed_attachments(jpeg);
    sync_input(jpeg);
    if (bitmap_prepare(bitmap, client->input, jpeg->image_width, jpeg->image_height,
                       jpeg->out_color_space == JCS_GRAYSCALE ? 1 : 3, DTYPE_U8,
                       jpeg->arith_code ? UINT64_MAX : MOST_PIXELS_PER_BYTE) < 0 ||
        read_profile(jpeg, &bitmap->tags) < 0)
        return -1;
    bitmap->attachments = attachments;
    client->in_scans = true;
    jpeg_start_decompress(jpeg);
    if (read_rows(jpeg, bitmap) < 0)
        return -1;
    jpeg_finish_decompress(jpeg);
    sync_input(jpeg);
    return bitmap_set_upright(bitmap, orientation);
}

static int decode(struct input *input, const struct read_options *options, struct bitmap *bitmap)
{
    struct client client = {.context = "cannot read this JPEG", .input = input};
    struct jpeg_source_mgr source = {
        .init_source = do_nothing,
        .fill_input_buffer = fill_input,
        .skip_input_data = skip_bytes,
        .resync_to_restart = jpeg_resync_to_restart,
        .term_source = do_nothing,
    };
    struct jpeg_decompress_struct jpeg = {.err = catch_errors(&client), .client_data = &client};
    volatile int status = -1;

    (void)options;
    if (setjmp(client.escape) == 0) {
        jpeg_create_decompress(&jpeg);
        jpeg.src = &source;
        status = read_image(&jpeg, bitmap);
    }
    jpeg_destroy_decompress(&jpeg);
    return status;
}

static void reset_output(j_compress_ptr jpeg)
{
    const struct client *client = jpeg->client_data;

    jpeg->dest->next_output_byte = client->packed->data;
    jpeg->dest->free_in_buffer = client->packed->size;
}

static void write_packed(j_compress_ptr jpeg)
{
    struct client *client = jpeg->client_data;
    size_t size = client->packed->size - jpeg->dest->free_in_buffer;

    if (output_write(client->output, client->packed->data, size) < 0)
        longjmp(client->escape, 1);
    reset_output(jpeg);
}

static boolean write_all_packed(j_compress_ptr jpeg)
{
    jpeg->dest->free_in_buffer = 0;
    write_packed(jpeg);
    return TRUE;
}

static void write_image(j_compress_ptr jpeg, const struct bitmap *bitmap,
                        const struct write_options *options)
{
    const struct image *image = &bitmap->image;
    int quality = options->quality ? (int)options->quality : DEFAULT_QUALITY;
    struct tag profile;

    jpeg->image_width = (JDIMENSION)image->width;
    jpeg->image_height = (JDIMENSION)image->height;
    jpeg->input_components = (int)image->pixfmt->channels;
    jpeg->in_color_space = image->pixfmt->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    if (quality > HIGHEST_SUBSAMPLED_QUALITY)
        jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    if (options->small) {
        jpeg->optimize_coding = TRUE;
        jpeg_simple_progression(jpeg);
    }

    jpeg_start_compress(jpeg, TRUE);
    if (tags_find(&bitmap->tags, "icc", &profile) && profile.size > 0)
        jpeg_write_icc_profile(jpeg, profile.value, (unsigned)profile.size);
    for (size_t y = 0; y < image->height; y++) {
        JSAMPROW row = bitmap->pixels.data + y * image->width * image->pixfmt->channels;

        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
}

static int encode(struct bitmap *bitmap, const struct write_options *options, struct output *output)
{
    struct client client = {
        .context = "cannot write a JPEG",
        .output = output,
        .packed = &bitmap->scratch,
    };
    struct jpeg_destination_mgr destination = {
        .init_destination = reset_output,
        .empty_output_buffer = write_all_packed,
        .term_destination = write_packed,
    };
    struct jpeg_compress_struct jpeg = {.err = catch_errors(&client), .client_data = &client};
    volatile int status = -1;

    if (buffer_prepare(client.packed, OUTPUT_STEP, 1) < 0)
        return -1;
    if (setjmp(client.escape) == 0) {
        jpeg_create_compress(&jpeg);
        jpeg.dest = &destination;
        write_image(&jpeg, bitmap, options);
        status = 0;
    }
    jpeg_destroy_compress(&jpeg);
    return status;
}

static const struct codec codec = {
    .holds_icc = true,
    .allows_trailer = true,
    .decode = decode,
    .encode = encode,
};

#endif

static enum sniff sniff(const unsigned char *head, size_t size)
{
    return format_sniff_magic(head, size, MAGIC, sizeof MAGIC - 1);
}

const struct format format_jpeg = {
    .name = "jpeg",
    .extensions = {"jpg"},
    .settings = SETTING_QUALITY | SETTING_SMALL,
    .sniff = sniff,
    .reader = still_reader,
    .writer = still_writer,
#ifdef HAVE_LIBJPEG
    .codec = &codec,
#else
    .missing_library = "libjpeg",
#endif
};
