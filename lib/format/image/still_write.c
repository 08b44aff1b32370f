#include "format/image/still.h"

#include "format/image/convert.h"

struct writer {
    struct sink sink;
    const struct format *format;
    const struct write_options *options;
    struct bitmap bitmap;
};

bool still_is_one_of_several(const struct record *record)
{
    return tags_has(&record->tags, "page") || tags_has(&record->tags, "time");
}

bool still_needs_writer(const struct format *format, const struct record *record, bool is_alone)
{
    if (format->needs_writer && format->needs_writer(record))
        return true;
    return format->sequence_writer && !is_alone && still_is_one_of_several(record);
}

int still_fail_second(const struct format *format)
{
    return fail("found a second record, but a %s file holds one image: put %%d in its name",
                format->name);
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (writer->bitmap.image.pixfmt)
        return still_fail_second(writer->format);
    return bitmap_begin(&writer->bitmap, &sink->record, writer->format);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return piece_append(piece, &((struct writer *)sink)->bitmap.pixels);
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    return bitmap_from_record(&writer->bitmap, &sink->record, writer->format);
}

/* Only now, so that a pipe gets no image from a run that fails. */
static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (!writer->bitmap.image.pixfmt)
        return fail("found no record to write, but a %s file must hold an image",
                    writer->format->name);
    return bitmap_encode(&writer->bitmap, writer->format->codec, writer->options,
                         writer->options->threads, sink->output);
}

static void release(struct sink *sink)
{
    bitmap_free(&((struct writer *)sink)->bitmap);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    writer->format = format;
    writer->options = options;
    return 0;
}

const struct writer_ops still_writer = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release,
    .sink.takes_any = true,
    .size = sizeof(struct writer),
    .open = open_writer,
};
