/* YUV4MPEG2: a line of parameters, then for each frame a line and its planes. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "format/deferral.h"
#include "format/video/y4m_header.h"
#include "format/video/y4m_write.h"

#define LINE_LIMIT (64 * KIB)

/* The size of a file tells that of its frames only if they are larger than its lines could be. */
#define LEAST_STRIDE (4 * KIB)

struct reader {
    struct source source;
    struct clip clip;
    struct tags tags; /* the header's, for each frame */
    struct buffer line;
    int64_t frames;
    int64_t periods; /* of the current rate, at which the next frame is shown */
    uint64_t unread; /* of the current frame */

    struct deferral *deferral;
    uint64_t stride; /* from one frame to the next, if the file's size shows that all are alike */
};

static enum sniff sniff(const unsigned char *head, size_t size)
{
    return format_sniff_magic(head, size, Y4M_MAGIC, strlen(Y4M_MAGIC));
}

/* Reads a line that begins as a header or a frame does. It waits for no byte past its end. */
static int read_line(struct reader *reader, bool *is_header)
{
    struct input *input = reader->source.input;
    const unsigned char *bytes = NULL;
    const unsigned char *end = NULL;

    for (size_t size = 0, wanted = 1; !end; wanted = size + 1) {
        if (input_peek(input, wanted, &bytes, &size) < 0)
            return -1;
        *is_header = sniff(bytes, size) != SNIFF_NO;
        if (!*is_header &&
            format_sniff_magic(bytes, size, Y4M_FRAME, strlen(Y4M_FRAME)) == SNIFF_NO)
            return fail("found %s at byte %" PRIu64 ", expected FRAME",
                        text_quote(bytes, size_min(size, 16)).text, input->position);
        end = memchr(bytes, '\n', size_min(size, LINE_LIMIT));
        if (!end && (size < wanted || size >= LINE_LIMIT))
            return fail("%s the line at byte %" PRIu64,
                        size < wanted ? "cut off in" : "found no end to", input->position);
    }

    size_t length = (size_t)(end - bytes);
    if (buffer_prepare(&reader->line, length + 1, 1) < 0)
        return -1;
    memcpy(reader->line.data, bytes, length);
    reader->line.data[length] = '\0';
    input_consume(input, length + 1);
    return 0;
}

/* Files joined with cat are one video, whose time goes on even if its rate changes. */
static int take_header(struct reader *reader)
{
    const struct ratio *rate = &reader->clip.rate;
    struct ratio before = *rate;

    tags_drop(&reader->tags, TAGS_PIXELS);
    if (y4m_parse_header((char *)reader->line.data + strlen(Y4M_MAGIC), &reader->clip,
                         &reader->tags) < 0)
        return -1;
    if (before.numerator && rate->numerator) {
        double scale = (double)((int64_t)rate->numerator * before.denominator) /
                       (double)((int64_t)rate->denominator * before.numerator);

        reader->periods = (int64_t)fmin(ceil((double)reader->periods * scale), 0x1p53);
    }
    return 0;
}

/* The input stands at the planes of the first frame. */
static void measure_file(struct reader *reader)
{
    uint64_t line = strlen((const char *)reader->line.data) + 1;
    uint64_t stride = line + image_size(&reader->clip.image);
    uint64_t size = line + input_available(reader->source.input);
    bool is_regular = stride >= LEAST_STRIDE && size % stride == 0;
    struct ratio rate = reader->clip.rate;

    reader->stride = is_regular ? stride : 0;
    deferral_add_video(reader->deferral, size / stride,
                       is_regular && rate.numerator ? ratio_value(rate) : 0);
}

/* Leaves the last frame, which shows the video's length. */
static int skip_unwanted(struct reader *reader)
{
    struct input *input = reader->source.input;
    uint64_t left = reader->stride > 0 ? input_available(input) / reader->stride : 0;

    if (left == 0 || reader->deferral->first_wanted <= (uint64_t)reader->frames)
        return 0;

    uint64_t count = size_min(reader->deferral->first_wanted - (uint64_t)reader->frames, left - 1);
    reader->frames += (int64_t)count;
    reader->periods += (int64_t)count;
    reader->source.records += count;
    return input_skip(input, count * reader->stride);
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    const struct clip *clip = &reader->clip;

    if (skip_unwanted(reader) < 0)
        return -1;
    for (bool is_header = true, at_end; is_header;) {
        if (input_at_end(source->input, &at_end) < 0)
            return -1;
        *item = at_end ? ITEM_END : ITEM_RECORD;
        if (at_end)
            return 0;
        if (read_line(reader, &is_header) < 0 || (is_header && take_header(reader) < 0))
            return -1;
    }

    struct ratio period = {clip->rate.denominator, clip->rate.numerator};
    reader->unread = image_size(&clip->image);
    if (input_expect(source->input, reader->unread) < 0)
        return fail_within("frame %" PRId64, reader->frames);
    if (reader->deferral && reader->frames == 0)
        measure_file(reader);
    if (tags_copy(&source->record.tags, &reader->tags) < 0 ||
        y4m_parse_frame((char *)reader->line.data + strlen(Y4M_FRAME), &source->record.tags) < 0)
        return -1;
    return clip_to_record(clip, reader->frames++, reader->periods++, period, &source->record);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;

    *piece = piece_of_input(source->input, reader->unread);
    reader->unread = 0;
    return 0;
}

static void release_reader(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    buffer_free(&reader->line);
    tags_free(&reader->tags);
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release_reader};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->deferral = options->deferral;
    return &reader->source;
}

const struct format format_y4m = {
    .name = "y4m",
    .is_video = true,
    .settings = SETTING_RATE | SETTING_AUDIO,
    .sniff = sniff,
    .reader = new_reader,
    .writer = &y4m_writer,
};
