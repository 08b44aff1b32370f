#include "format/image/convert.h"
#include "format/jpeg/shrink.h"
#include "format/libjpeg/libjpeg_codec.h"
#include "format/libjpeg/libjpeg_header.h"
#include "format/libjpeg/libjpeg_source.h"

enum {
    /* Huffman coding spends a bit on each block of 64 pixels. */
    MOST_PIXELS_PER_BYTE = 64 * 8,
    /* Arithmetic coding has no such bound, and turns any data into an image of any size. So only an
     * image of up to this many pixels may be nearly blank. */
    MOST_UNCONFIRMED_PIXELS = 1 << 24,
    ROWS_AT_ONCE = 16
};

static uint64_t most_pixels_per_byte(j_decompress_ptr jpeg)
{
    uint64_t pixels = (uint64_t)jpeg->image_width * jpeg->image_height;

    return jpeg->arith_code && pixels <= MOST_UNCONFIRMED_PIXELS ? UINT64_MAX
                                                                 : MOST_PIXELS_PER_BYTE;
}

/* Whether the scans so far have had every bit of every component. */
static bool has_all_data(j_decompress_ptr jpeg)
{
    for (int i = 0; i < jpeg->num_components; i++) {
        if (!jpeg->comp_info[i].quant_table)
            return false;
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++) {
            if (jpeg->coef_bits[i][k] != 0)
                return false;
        }
    }
    return true;
}

/* Stops after the last scan, because what follows may be no end marker. A file that has that marker
 * is free to leave out the finest bits. */
static int read_scans(j_decompress_ptr jpeg)
{
    const struct libjpeg_source *source = (struct libjpeg_source *)jpeg->src;
    int event;

    do
        event = jpeg_consume_input(jpeg);
    while (event != JPEG_REACHED_EOI && !(event == JPEG_SCAN_COMPLETED && has_all_data(jpeg)));
    if (event == JPEG_REACHED_EOI && source->ran_out)
        return libjpeg_fail_cut_off(source);
    jpeg_start_output(jpeg, jpeg->input_scan_number);
    return 0;
}

static void read_rows(j_decompress_ptr jpeg, struct bitmap *bitmap)
{
    size_t row_size = jpeg->output_width * bitmap_pixel_size(bitmap);
    JSAMPROW rows[ROWS_AT_ONCE];

    while (jpeg->output_scanline < jpeg->output_height) {
        size_t y = jpeg->output_scanline;
        size_t count = size_min(ROWS_AT_ONCE, jpeg->output_height - y);

        for (size_t i = 0; i < count; i++)
            rows[i] = bitmap->pixels.data + (y + i) * row_size;
        jpeg_read_scanlines(jpeg, rows, (JDIMENSION)count);
    }
}

static int read_in_full(j_decompress_ptr jpeg, struct input *input, struct bitmap *bitmap)
{
    uint32_t orientation = libjpeg_orientation(jpeg);

    if (bitmap_prepare(bitmap, input, jpeg->image_width, jpeg->image_height,
                       (unsigned)jpeg->num_components, DTYPE_U8, most_pixels_per_byte(jpeg)) < 0 ||
        libjpeg_annotate(jpeg, bitmap) < 0)
        return -1;
    jpeg->buffered_image = jpeg_has_multiple_scans(jpeg);
    jpeg_start_decompress(jpeg);
    if (jpeg->buffered_image && read_scans(jpeg) < 0)
        return -1;
    read_rows(jpeg, bitmap);
    if (jpeg_input_complete(jpeg))
        libjpeg_source_sync(jpeg);
    else if (libjpeg_source_finish(jpeg) < 0)
        return -1;

    /* CMYK is stored inverted, as Photoshop does. */
    if (jpeg->out_color_space == JCS_CMYK && bitmap_convert_cmyk(bitmap, true) < 0)
        return -1;
    return bitmap_set_upright(bitmap, orientation);
}

/* Returns as jpeg_shrink does. */
static int read_scaled(j_decompress_ptr jpeg, struct input *input,
                       const struct shrink_request *request, struct bitmap *bitmap)
{
    struct jpeg_frame frame;

    if (!request || !libjpeg_describe_frame(jpeg, &frame))
        return 0;
    if (input_confirm_size(input, frame.width * frame.height / MOST_PIXELS_PER_BYTE) < 0)
        return -1;

    int status = jpeg_shrink(input, &frame, libjpeg_orientation(jpeg), request, bitmap);
    return status > 0 && libjpeg_annotate(jpeg, bitmap) < 0 ? -1 : status;
}

static int read_image(j_decompress_ptr jpeg, struct input *input,
                      const struct read_options *options, struct bitmap *bitmap)
{
    libjpeg_read_header(jpeg);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return fail("found a JPEG of %d components, expected 1, 3 or 4", jpeg->num_components);
    libjpeg_source_sync(jpeg);

    int scaled = read_scaled(jpeg, input, options->shrink, bitmap);
    if (scaled != 0)
        return scaled < 0 ? -1 : 0;
    return read_in_full(jpeg, input, bitmap);
}

/* Apart from its caller, whose variables a longjmp would leave undefined. */
static int try_reading(j_decompress_ptr jpeg, struct libjpeg_source *source, struct input *input,
                       const struct read_options *options, struct bitmap *bitmap)
{
    if (setjmp(((struct libjpeg_errors *)jpeg->err)->escape) != 0)
        return source->ran_out ? libjpeg_fail_cut_off(source) : -1;
    jpeg_create_decompress(jpeg);
    libjpeg_source_attach(source, jpeg, input);
    return read_image(jpeg, input, options, bitmap);
}

int libjpeg_decode(struct input *input, const struct read_options *options, struct bitmap *bitmap)
{
    struct libjpeg_errors errors;
    struct libjpeg_source source = {0};
    struct jpeg_decompress_struct jpeg = {
        .err = libjpeg_catch_errors(&errors, "cannot read this JPEG"),
    };
    int status = try_reading(&jpeg, &source, input, options, bitmap);

    jpeg_destroy_decompress(&jpeg);
    return status;
}
