#include "format/libjpeg/libjpeg_codec.h"
#include "format/libjpeg/libjpeg_errors.h"

#define OUTPUT_STEP (64 * KIB)

enum {
    DEFAULT_QUALITY = 90,
    /* Above this, halving the resolution of colour would be the greater loss. */
    HIGHEST_SUBSAMPLED_QUALITY = 90
};

struct destination {
    struct jpeg_destination_mgr manager;
    struct output *output;
    struct buffer *packed;
};

static void reset_output(j_compress_ptr jpeg)
{
    const struct destination *destination = (struct destination *)jpeg->dest;

    jpeg->dest->next_output_byte = destination->packed->data;
    jpeg->dest->free_in_buffer = destination->packed->size;
}

static void write_packed(j_compress_ptr jpeg)
{
    const struct destination *destination = (struct destination *)jpeg->dest;
    size_t size = destination->packed->size - jpeg->dest->free_in_buffer;

    if (output_write(destination->output, destination->packed->data, size) < 0)
        libjpeg_escape(jpeg->err);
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

int libjpeg_encode(struct bitmap *bitmap, const struct write_options *options,
                   struct output *output)
{
    struct libjpeg_errors errors;
    struct destination destination = {
        .manager.init_destination = reset_output,
        .manager.empty_output_buffer = write_all_packed,
        .manager.term_destination = write_packed,
        .output = output,
        .packed = &bitmap->scratch,
    };
    struct jpeg_compress_struct jpeg = {.err =
                                            libjpeg_catch_errors(&errors, "cannot write a JPEG")};
    volatile int status = -1;

    if (buffer_prepare(destination.packed, OUTPUT_STEP, 1) < 0)
        return -1;
    if (setjmp(errors.escape) == 0) {
        jpeg_create_compress(&jpeg);
        jpeg.dest = &destination.manager;
        write_image(&jpeg, bitmap, options);
        status = 0;
    }
    jpeg_destroy_compress(&jpeg);
    return status;
}
