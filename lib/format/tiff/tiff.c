/* TIFF as a format: each record is a page, and may be an image or a plain array of bands. */
#include "format/tiff/tiff.h"

#include <string.h>

#include "format/image/convert.h"
#include "format/image/still.h"
#include "format/signature.h"
#include "format/tiff/tiff_write.h"

struct writer {
    struct sink sink;
    const struct write_options *options;
    struct pool *pool;
    struct bitmap bitmap;
    struct tiff_writer file;
};

/* Whether a record is [H,W] or [H,W,C] with a type or a number of channels that other formats of
 * stills do not take. It is stored as it is. */
static bool is_plain_array(const struct record *record)
{
    const struct shape *shape = &record->shape;
    const char *first_axis = tags_text(&record->tags, "axes");
    enum dtype dtype = record->dtype;

    if (dtype == DTYPE_BOOL || dtype == DTYPE_BF16 || shape->rank < 2 || shape->rank > 3)
        return false;
    if (shape->rank == 3 && shape->dims[2] > 4)
        return !first_axis || !*first_axis || strcmp(first_axis, "y") == 0;
    return dtype != DTYPE_U8 && dtype != DTYPE_U16 && dtype != DTYPE_F16 && dtype != DTYPE_F32;
}

/* `bands` becomes the bitmap's pixfmt if no other fits. */
static int describe_array(struct bitmap *bitmap, const struct record *record, struct pixfmt *bands)
{
    const uint64_t *dims = record->shape.dims;

    if (tags_copy(&bitmap->tags, &record->tags) < 0)
        return -1;
    if (record->shape.rank == 2 || dims[2] <= 4) {
        if (image_from_record(record, &bitmap->image) < 0)
            return -1;
        return bitmap->image.pixfmt->is_bgr
                   ? fail("found BGR of %s, but tiff holds RGB: use icolor --pixfmt rgb",
                          dtype_name(record->dtype))
                   : 0;
    }
    if (size_min(dims[0], dims[1]) < 1 || size_max(dims[0], dims[1]) > IMAGE_MAX_SIDE ||
        dims[2] > UINT16_MAX)
        return fail("found %s, expected sides of 1 to %d and at most %d bands",
                    record_phrase(record).text, IMAGE_MAX_SIDE, UINT16_MAX);
    *bands = (struct pixfmt){.channels = (unsigned)dims[2], .planes = 1};
    bitmap->image = (struct image){bands, record->dtype, dims[1], dims[0]};
    tags_remove(&bitmap->tags, "icc");
    return 0;
}

static int begin(struct sink *sink)
{
    struct bitmap *bitmap = &((struct writer *)sink)->bitmap;

    bitmap->pixels.size = 0;
    return is_plain_array(&sink->record) ? 0 : bitmap_begin(bitmap, &sink->record, &format_tiff);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return piece_append(piece, &((struct writer *)sink)->bitmap.pixels);
}

/* Measurements on a grid that is not square must not be resampled, but a frame of video is for
 * viewing, and few viewers heed a resolution. */
static int convert_image(struct writer *writer, const struct record *record)
{
    const struct image_support support = {
        .alpha = true,
        .u16 = true,
        .f32 = true,
        .icc = true,
        .aspect = !tags_has(&record->tags, "time"),
    };

    if (bitmap_from_record(&writer->bitmap, record, &format_tiff) < 0)
        return -1;
    return bitmap_convert(&writer->bitmap, &support, &writer->options->background, writer->pool);
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct pixfmt bands;

    if (is_plain_array(&sink->record) ? describe_array(&writer->bitmap, &sink->record, &bands) < 0
                                      : convert_image(writer, &sink->record) < 0)
        return -1;
    return tiff_writer_add(&writer->file, &writer->bitmap);
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (writer->file.pages.size == 0)
        return fail("found no record to write, but a tiff file must hold an image");
    return tiff_writer_finish(&writer->file);
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    pool_free(writer->pool);
    bitmap_free(&writer->bitmap);
    tiff_writer_free(&writer->file);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    (void)format;
    writer->options = options;
    writer->file = (struct tiff_writer){sink->output, options->small};
    writer->pool = pool_new(options->threads);
    return writer->pool ? 0 : -1;
}

static const struct writer_ops writer_ops = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release,
    .sink.takes_any = true,
    .size = sizeof(struct writer),
    .open = open_writer,
};

static int encode(struct bitmap *bitmap, const struct write_options *options, struct output *output)
{
    struct tiff_writer file = {output, options->small};
    int status = tiff_writer_add(&file, bitmap) < 0 ? -1 : tiff_writer_finish(&file);

    tiff_writer_free(&file);
    return status;
}

static bool needs_writer(const struct record *record)
{
    return is_plain_array(record) || tags_has(&record->tags, "aspect");
}

static enum sniff sniff(const unsigned char *head, size_t size)
{
    static const struct signature signatures[] = {
        {PATTERN("II*\0")},
        {PATTERN("MM\0*")},
        {PATTERN("II+\0")},
        {PATTERN("MM\0+")},
    };

    return signature_find(head, size, signatures, COUNT_OF(signatures), NULL);
}

const struct format format_tiff = {
    .name = "tiff",
    .extensions = {"tif"},
    .settings = SETTING_SMALL,
    .sniff = sniff,
    .reader = still_reader,
    .writer = &writer_ops,
    .open_pages = tiff_open_pages,
    .reads_by_seeking = true,
    .sequence_writer = &writer_ops,
    .needs_writer = needs_writer,
    .codec =
        &(const struct codec){
            .holds_alpha = true,
            .holds_u16 = true,
            .holds_f32 = true,
            .holds_icc = true,
            .allows_trailer = true,
            .encode = encode,
        },
};
