#include "format/video/y4m_write.h"

#include <math.h>

#include "format/color/color_space.h"
#include "format/video/sequence.h"
#include "format/video/y4m_header.h"
#include "stream/content.h"

/* The mean of ten steps is exact for any interval that is given in tenths of a period. */
#define LOOKAHEAD 11

/* For other intervals it is this close. */
#define LOOKAHEAD_ERROR 0.05

/* Stays in the level 2 cache between the read and the write. */
#define STEP (256 * KIB)

/* The header states the rate, which is lower than the tag's if only every Nth frame comes. So the
 * first frame is held until the second shows whether that is so, and if it is, a few more are. */
struct writer {
    struct sink sink;
    struct sequence sequence;
    struct rate_converter converter; /* its rate is set once the header is written */
    struct buffer frame_line;

    double held_starts[LOOKAHEAD];
    size_t held;

    /* The held frames, or else the last frame, in case a gap follows it. That is not copied if it
     * can be read again: from `frame_in_file`, or else from the end of a hidden output. */
    struct buffer pixels;
    struct input *frame_in_file;

    bool is_frame;     /* the current record: it is not sound */
    bool writes_frame; /* the current one, as it comes */
};

static bool has_header(const struct writer *writer)
{
    return writer->converter.rate.numerator != 0;
}

static int write_frame_line(struct writer *writer)
{
    return output_write(writer->sink.output, writer->frame_line.data, writer->frame_line.size);
}

static struct input *reopen_last_frame(struct writer *writer, size_t size)
{
    struct output *output = writer->sink.output;

    if (writer->frame_in_file)
        return input_part(writer->frame_in_file, size);
    if (output_flush(output) < 0)
        return NULL;
    return input_range(output->fd, output->origin + output->size - size, size, output->name);
}

/* Writes frame `index` of those that are kept. */
static int write_kept_frame(struct writer *writer, size_t index)
{
    struct output *output = writer->sink.output;
    size_t size = image_size(&writer->sequence.clip.image);

    if (writer->pixels.size > 0) {
        if (write_frame_line(writer) < 0)
            return -1;
        return output_write(output, writer->pixels.data + index * size, size);
    }

    struct input *frame = reopen_last_frame(writer, size);
    int status = frame && write_frame_line(writer) == 0 ? output_copy(output, frame, size) : -1;
    input_close(frame);
    return status;
}

static int repeat_until(struct writer *writer, size_t index, double time)
{
    uint64_t repeats;

    if (rate_converter_fill(&writer->converter, time, &repeats) < 0)
        return -1;
    for (; repeats > 0; repeats--) {
        if (write_kept_frame(writer, index) < 0)
            return -1;
    }
    return 0;
}

static bool keeps_frame(struct writer *writer, double start)
{
    return rate_converter_keeps(&writer->converter, start, writer->sink.output->name);
}

/* Lowers the rate to that of the held frames, if they are evenly spaced. */
static void lower_rate(struct writer *writer)
{
    struct ratio rate = writer->sequence.clip.rate;
    size_t steps = writer->held - 1;
    double span = writer->held_starts[steps];
    double periods = round(span * ratio_value(rate));

    if (periods <= (double)steps || periods > INT32_MAX)
        return;
    for (size_t i = 1; i < steps; i++) {
        if (fabs(writer->held_starts[i] / span * (double)steps - (double)i) >= 0.5)
            return;
    }
    rate =
        ratio_of((uint64_t)rate.numerator * steps, (uint64_t)rate.denominator * (uint64_t)periods);
    if (rate.numerator)
        writer->converter = (struct rate_converter){rate, LOOKAHEAD_ERROR};
}

static int write_header(struct writer *writer)
{
    struct output *output = writer->sink.output;
    struct clip clip = writer->sequence.clip;
    struct buffer header = {0};

    clip.rate = writer->converter.rate;
    int status =
        y4m_print_lines(&clip, &writer->sequence.tags, output->name, &header, &writer->frame_line);
    if (status == 0)
        status = output_write(output, header.data, header.size);
    buffer_free(&header);
    return status;
}

static int write_held_frames(struct writer *writer, bool may_lower_rate)
{
    writer->converter.rate = writer->sequence.clip.rate;
    if (may_lower_rate)
        lower_rate(writer);
    if (write_header(writer) < 0)
        return -1;
    for (size_t i = 0; i < writer->held; i++) {
        double start = writer->held_starts[i];

        if ((i > 0 && repeat_until(writer, i - 1, start) < 0) ||
            (keeps_frame(writer, start) && write_kept_frame(writer, i) < 0))
            return -1;
    }
    return 0;
}

static size_t last_kept(const struct writer *writer)
{
    return size_max(writer->pixels.size / image_size(&writer->sequence.clip.image), 1) - 1;
}

static int check_first_frame(const struct sequence *sequence)
{
    struct color_space space = color_space_of(&sequence->clip.image, &sequence->tags);

    if (y4m_check_image(&sequence->clip.image) < 0)
        return -1;
    if (space.icc)
        warning("%s: y4m holds no ICC profile: use icolor --srgb first", sequence->output_name);
    else if (!color_space_is_srgb(&space))
        warning("%s: other programs ignore the primaries and transfer in y4m, and will show wrong "
                "colours: write mkv or mp4, or use icolor --srgb first",
                sequence->output_name);
    return 0;
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct frame_timing timing;

    if (sequence_add(&writer->sequence, &sink->record, &writer->is_frame, &timing) < 0)
        return -1;
    if (!writer->is_frame)
        return 0;
    if (!has_header(writer)) {
        if (writer->held == 0 || (timing.skips_frames && writer->held < LOOKAHEAD)) {
            writer->held_starts[writer->held++] = timing.start;
            return writer->held == 1 ? check_first_frame(&writer->sequence) : 0;
        }
        if (write_held_frames(writer, timing.skips_frames || timing.starts_segment) < 0)
            return -1;
    }
    if (repeat_until(writer, last_kept(writer), timing.start) < 0)
        return -1;
    input_close(writer->frame_in_file);
    writer->frame_in_file = NULL;
    writer->pixels.size = 0;
    writer->writes_frame = keeps_frame(writer, timing.start);
    return writer->writes_frame ? write_frame_line(writer) : 0;
}

static bool can_stay_in_file(const struct writer *writer, const struct piece *piece)
{
    return piece->kind == PIECE_INPUT && input_is_direct(piece->input) &&
           !piece->input->pages_are_reused && piece->size == record_size(&writer->sink.record);
}

static int keep_and_write(struct writer *writer, const struct piece *piece)
{
    struct buffer *pixels = &writer->pixels;
    size_t step = piece->kind == PIECE_INPUT ? STEP : piece->size;

    for (struct piece rest = *piece, front; rest.size > 0;) {
        size_t start = pixels->size;

        if (piece_split(&rest, size_min(rest.size, step), NULL, &front) < 0 ||
            piece_append(&front, pixels) < 0 ||
            output_write(writer->sink.output, pixels->data + start, front.size) < 0)
            return -1;
    }
    return 0;
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;

    if (!writer->is_frame)
        return piece_skip(piece);
    if (!writer->writes_frame)
        return piece_append(piece, &writer->pixels);
    /* With --fps there are no gaps. */
    if (sink->output->hidden || writer->sequence.timeline.is_constant)
        return output_piece(sink->output, piece);
    if (!can_stay_in_file(writer, piece))
        return keep_and_write(writer, piece);
    writer->frame_in_file = input_part(piece->input, piece->size);
    return writer->frame_in_file ? output_piece(sink->output, piece) : -1;
}

static int end(struct sink *sink)
{
    return output_publish(sink->output);
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    if (clip_require_frames(&writer->sequence.clip) < 0 ||
        (!has_header(writer) && write_held_frames(writer, true) < 0))
        return -1;
    return repeat_until(writer, last_kept(writer), timeline_end(&writer->sequence.timeline));
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    sequence_free(&writer->sequence);
    buffer_free(&writer->frame_line);
    buffer_free(&writer->pixels);
    input_close(writer->frame_in_file);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;

    writer->sequence = (struct sequence){options, sink->output->name, format->name};
    return 0;
}

const struct writer_ops y4m_writer = {
    .sink.begin = begin,
    .sink.put = put,
    .sink.end = end,
    .sink.finish = finish,
    .sink.release = release,
    .sink.takes_input = true,
    .sink.accepted = CONTENT_ENCODED,
    .size = sizeof(struct writer),
    .open = open_writer,
};
