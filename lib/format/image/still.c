#include "format/image/still.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "stream/failure_line.h"

struct reader {
    struct source source;
    const struct read_options *options;
    const struct format *format; /* of the last image */
    struct bitmap bitmap;
    bool given; /* its one piece */
};

static int skip_padding(struct input *input)
{
    const unsigned char *bytes;

    for (size_t size = 1, count = 1; size > 0 && count == size; input_consume(input, count)) {
        if (input_peek(input, 1, &bytes, &size) < 0)
            return -1;
        for (count = 0; count < size && (bytes[count] == 0 || isspace(bytes[count]));)
            count++;
    }
    return 0;
}

/* In a file with the name of a still, what follows an image is taken to be a part of it. */
static bool is_photo(const struct input *input)
{
    return input->is_file && path_suggests_still(input->name);
}

/* Whether 8 bytes, the first the highest, are a PNG's signature or a JPEG's with a likely first
 * segment. A JPEG's magic alone often occurs in a clip by chance. */
static bool begins_image(uint64_t bytes)
{
    unsigned marker = (bytes >> 32) & 0xff;
    bool is_short = (bytes & 0xfe000000) == 0;
    unsigned name = bytes & 0xffff;

    if (bytes >> 40 != 0xffd8ff)
        return bytes == 0x89504e470d0a1a0a;
    if (marker == 0xe1) /* Exif, or the http of XMP */
        return name == ('E' << 8 | 'x') || name == ('h' << 8 | 't');
    if (marker == 0xe2) /* ICC_PROFILE or MPF */
        return name == ('I' << 8 | 'C') || name == ('M' << 8 | 'P');
    return is_short && (marker >= 0xe0 || marker == 0xdb || marker == 0xc4 || marker == 0xc0);
}

static bool begins_failure_line(uint64_t bytes)
{
    uint64_t in_order = htobe64(bytes);

    return memcmp(&in_order, FAILURE_LINE, sizeof in_order) == 0;
}

/* Cameras append clips and data of their own. Anything else that has a signature is another file.
 */
static int require_no_signature(struct input *input)
{
    const struct format *format;

    if (format_detect_content(input, &format) < 0)
        return -1;
    if (format->is_text || format == &format_metadata || format == &format_video)
        return 0;
    return fail("found a file of another format at byte %" PRIu64 ", after an image: name each "
                "file as an operand",
                input->position);
}

/* Skips what follows an image. Outside a photo, an image in that data may be a preview, but also
 * the next image of a sequence. */
static int skip_trailer(struct input *input)
{
    uint64_t start = input->position;
    const unsigned char *bytes;
    uint64_t last = 0;
    size_t size;

    if (is_photo(input)) {
        if (input_peek(input, FAILURE_LINE_SIZE, &bytes, &size) < 0)
            return -1;
        if (has_failure_line(bytes, size_min(size, FAILURE_LINE_SIZE)))
            return fail(FAILURE_CAUSE);
        return input_skip(input, input_available(input));
    }
    if (require_no_signature(input) < 0)
        return -1;
    for (size = 1; size > 0; input_consume(input, size)) {
        if (input_peek(input, 1, &bytes, &size) < 0)
            return -1;
        for (size_t i = 0; i < size; i++) {
            last = last << 8 | bytes[i];
            if (begins_failure_line(last))
                return fail(FAILURE_CAUSE);
            if (begins_image(last))
                return fail("found other data at byte %" PRIu64 ", and behind it an image that may "
                            "be a preview or the next one: name each file as an operand",
                            start);
        }
    }
    return 0;
}

/* Moves from the end of an image to the next, and gives its format; or to the end, and gives NULL.
 * Cameras put all sorts of data after an image, even other images. */
static int find_next(struct input *input, const struct bitmap *last, const struct format **format)
{
    bool allows_trailer = (*format)->codec->allows_trailer;
    bool at_end;

    *format = NULL;
    if (skip_padding(input) < 0 || input_at_end(input, &at_end) < 0)
        return -1;
    if (at_end)
        return 0;
    if (!(last->attachments.count > 0 && is_photo(input)) && format_detect_still(input, format) < 0)
        return -1;
    if (*format)
        return 0;
    if (!allows_trailer)
        return fail("found more data at byte %" PRIu64 ", expected the end or another image",
                    input->position);
    return skip_trailer(input);
}

int still_load(struct input *input, const struct read_options *options, struct bitmap *bitmap)
{
    const struct format *format;

    if (format_detect_still(input, &format) < 0)
        return -1;
    if (!format)
        return 0;
    if (format->codec->decode(input, options, bitmap) < 0 || find_next(input, bitmap, &format) < 0)
        return -1;
    return format == NULL;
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
    if (skip_padding(input) < 0)
        return -1;
    *attached = input->position - start >= stated;
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    struct bitmap *bitmap = &reader->bitmap;
    const struct attachments listed = bitmap->attachments;
    bool attached = true;

    /* Outside a photo, only the listed attachments are skipped: more images may follow them. */
    for (uint64_t i = 0; attached; i++) {
        if (source->records == 0
                ? format_detect_still(source->input, &reader->format) < 0
                : reader->format && find_next(source->input, bitmap, &reader->format) < 0)
            return -1;
        *item = reader->format ? ITEM_RECORD : ITEM_END;
        if (!reader->format)
            return 0;

        uint64_t start = source->input->position;
        uint32_t stated = i < COUNT_OF(listed.sizes) ? listed.sizes[i] : 0;
        attached = i < listed.count && reader->format == &format_jpeg;
        if (reader->format->codec->decode(source->input, reader->options, bitmap) < 0 ||
            (attached && check_attached(source->input, bitmap, start, stated, &attached) < 0))
            return -1;
    }
    reader->given = false;
    return bitmap_to_record(bitmap, &source->record);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;
    const struct buffer *pixels = &reader->bitmap.pixels;

    *piece = piece_of_memory(pixels->data, reader->given ? 0 : pixels->size);
    reader->given = true;
    return 0;
}

static void release_reader(struct source *source)
{
    bitmap_free(&((struct reader *)source)->bitmap);
}

struct source *still_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release_reader};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->options = options;
    return &reader->source;
}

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

    return bitmap_end(&writer->bitmap, &sink->record, writer->format);
}

/* Only now, so that a pipe gets no image from a run that fails. */
static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (!writer->bitmap.image.pixfmt)
        return fail("found no record to write, but a %s file must hold an image",
                    writer->format->name);
    return writer->format->codec->encode(&writer->bitmap, writer->options, sink->output);
}

static void release_writer(struct sink *sink)
{
    bitmap_free(&((struct writer *)sink)->bitmap);
}

struct sink *still_writer(const struct format *format, struct output *output,
                          const struct write_options *options)
{
    static const struct sink_ops ops = {
        .begin = begin,
        .put = put,
        .end = end,
        .finish = finish,
        .release = release_writer,
        .takes_any = true,
    };
    struct writer *writer = sink_new(&ops, sizeof *writer, output);

    if (!writer)
        return NULL;
    writer->format = format;
    writer->options = options;
    return &writer->sink;
}
