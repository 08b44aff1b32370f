#include "format/image/still_or_sequence.h"

#include "format/image/still.h"
#include "stream/content.h"

struct writer {
    struct sink sink;
    const struct format *format;
    const struct write_options *options;

    bool has_first; /* which is held until the second record or the end */
    struct record first;
    struct buffer payload;
    struct sink *chosen;
};

static int begin_chosen(const struct writer *writer, const struct record *record)
{
    if (content_require(record, writer->chosen->ops->accepted) < 0)
        return -1;
    return sink_begin(writer->chosen, record);
}

static int choose(struct writer *writer, bool is_sequence)
{
    const struct format *format = writer->format;

    writer->chosen = writer_new(is_sequence ? format->sequence_writer : &still_writer, format,
                                writer->sink.output, writer->options);
    if (!writer->chosen)
        return -1;
    if (!writer->has_first)
        return 0;
    if (begin_chosen(writer, &writer->first) < 0 ||
        sink_write(writer->chosen, writer->payload.data, writer->payload.size) < 0)
        return -1;
    buffer_free(&writer->payload);
    return sink_end(writer->chosen);
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct image image;

    /* Only what may be a still is held: the other writer takes the rest or says why it cannot. */
    bool is_held =
        !writer->has_first && (sink->record.open || image_from_record(&sink->record, &image) == 0);

    if (!writer->chosen && !is_held && choose(writer, true) < 0)
        return -1;
    return writer->chosen ? begin_chosen(writer, &sink->record) : 0;
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;

    return writer->chosen ? sink_put(writer->chosen, piece) : piece_append(piece, &writer->payload);
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (writer->chosen)
        return sink_end(writer->chosen);
    writer->has_first = true;
    return record_copy(&writer->first, &sink->record);
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    return !writer->chosen && choose(writer, false) < 0 ? -1 : sink_finish(writer->chosen);
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    sink_free(writer->chosen);
    record_free(&writer->first);
    buffer_free(&writer->payload);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    writer->format = format;
    writer->options = options;
    return 0;
}

const struct writer_ops still_or_sequence_writer = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release,
    .sink.takes_any = true,
    .sink.accepted = CONTENT_ENCODED,
    .size = sizeof(struct writer),
    .open = open_writer,
};
