#include "format/image/still.h"

#include "format/image/pages.h"
#include "format/image/trailer.h"
#include "stream/spill.h"

struct reader {
    struct source source;
    struct input *input; /* the source's, or `copy` */
    struct input *copy;  /* of the rest of a pipe */
    const struct read_options *options;
    const struct format *format; /* of the last image */
    struct bitmap bitmap;
    bool given; /* its one piece */

    struct pages *pages; /* the file that it came from, if its format has `open_pages` */
    int64_t page;
    int64_t time;
};

/* For an image or, while its `pages` are open, for bands. */
static int describe(const struct bitmap *bitmap, struct record *record)
{
    static const char axes[] = "y\0x\0channel";
    const struct image *image = &bitmap->image;

    if (image->pixfmt->name)
        return bitmap_to_record(bitmap, record);
    record->dtype = image->dtype;
    record->shape = (struct shape){3, {image->height, image->width, image->pixfmt->channels}};
    if (tags_copy(&record->tags, &bitmap->tags) < 0)
        return -1;
    return tags_set(&record->tags, "axes", TAG_TEXTS, axes, sizeof axes);
}

/* Returns 1 if the file has one page, 0 if it has more, or -1. */
static int load_page(struct input *input, const struct format *format,
                     const struct read_options *options, struct bitmap *bitmap,
                     struct record *record)
{
    struct pages *pages = format->open_pages(input, options);
    int status = -1;

    if (pages && pages->ops->read(pages, bitmap) == 0 && describe(bitmap, record) == 0)
        status = !pages->has_more;
    pages_free(pages);
    return status;
}

int still_load(struct input *input, const struct read_options *options, struct bitmap *bitmap,
               struct record *record)
{
    const struct format *format;
    int status = 1;

    if (format_detect_still(input, &format) < 0)
        return -1;
    if (!format)
        return 0;
    if (format->open_pages)
        status = load_page(input, format, options, bitmap, record);
    else if (format->codec->decode(input, options, bitmap) < 0 || describe(bitmap, record) < 0)
        status = -1;
    if (status <= 0)
        return status;
    return trailer_find_next(input, bitmap, &format) < 0 ? -1 : format == NULL;
}

/* Reads on from a temporary file. It has no name of a still, as a pipe has none. */
static int copy_pipe(struct reader *reader)
{
    reader->input = reader->copy = spill_rest(reader->input, NULL);
    return reader->copy ? 0 : -1;
}

static int decode_first(struct reader *reader)
{
    const struct format *format = reader->format;

    if (!format->open_pages)
        return format->codec->decode(reader->input, reader->options, &reader->bitmap);
    if (format->reads_by_seeking && !reader->input->is_file && copy_pipe(reader) < 0)
        return -1;
    reader->page = reader->time = 0;
    reader->pages = format->open_pages(reader->input, reader->options);
    return reader->pages ? reader->pages->ops->read(reader->pages, &reader->bitmap) : -1;
}

/* Editors strip a photo's attachments and leave its list of them, so the image that was read from
 * `start` is one only if it has the size that was `stated`, perhaps with padding. */
static int check_attached(struct input *input, const struct bitmap *bitmap, uint64_t start,
                          uint32_t stated, bool *attached)
{
    uint64_t size = input->position - start;

    *attached = bitmap->attachments.count == 0 && (stated == 0 || size <= stated);
    if (!*attached || size >= stated)
        return 0;
    if (trailer_skip_padding(input) < 0)
        return -1;
    *attached = input->position - start >= stated;
    return 0;
}

/* Decodes the first image of the next of the files that the input holds. At the end, `format` is
 * NULL. */
static int next_file(struct reader *reader)
{
    struct bitmap *bitmap = &reader->bitmap;
    const struct attachments listed = bitmap->attachments;
    bool attached = true;

    pages_free(reader->pages);
    reader->pages = NULL;
    /* Outside a photo, only the listed attachments are skipped: more images may follow them. */
    for (uint64_t i = 0; attached; i++) {
        if (reader->source.records == 0
                ? format_detect_still(reader->input, &reader->format) < 0
                : reader->format && trailer_find_next(reader->input, bitmap, &reader->format) < 0)
            return -1;
        if (!reader->format)
            return 0;

        uint64_t start = reader->input->position;
        uint32_t stated = i < COUNT_OF(listed.sizes) ? listed.sizes[i] : 0;
        attached = i < listed.count && reader->format == &format_jpeg;
        if (decode_first(reader) < 0 ||
            (attached && check_attached(reader->input, bitmap, start, stated, &attached) < 0))
            return -1;
    }
    return 0;
}

/* Says which image of its file a record is, if there are several. */
static int number_page(struct reader *reader, struct tags *tags)
{
    const struct pages *pages = reader->pages;
    int64_t page = reader->page++;
    int64_t time = reader->time;

    if (page == 0 && !pages->has_more)
        return 0;
    if (pages->duration == 0)
        return tags_set_integer(tags, "page", page);
    reader->time += pages->duration;
    if (tags_set_integer(tags, "frame", page) < 0 || tags_set_integer(tags, "time", time) < 0)
        return -1;
    return tags_set_integer(tags, "duration", pages->duration);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    struct bitmap *bitmap = &reader->bitmap;
    struct pages *pages = reader->pages;

    if ((pages && pages->has_more ? pages->ops->read(pages, bitmap) : next_file(reader)) < 0)
        return -1;
    *item = reader->format ? ITEM_RECORD : ITEM_END;
    if (!reader->format)
        return 0;
    reader->given = false;
    if (describe(bitmap, &source->record) < 0)
        return -1;
    return reader->pages ? number_page(reader, &source->record.tags) : 0;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;
    const struct buffer *pixels = &reader->bitmap.pixels;

    *piece = piece_of_memory(pixels->data, reader->given ? 0 : pixels->size);
    reader->given = true;
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    pages_free(reader->pages);
    input_close(reader->copy);
    bitmap_free(&reader->bitmap);
}

struct source *still_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->input = input;
    reader->options = options;
    return &reader->source;
}
