/* The reader is one frame ahead, since the next frame's time ends the duration and the sound of the
 * current one, and the last frame must take all the sound that is left. */
#include "format/ffmpeg/ffmpeg_read.h"

#include "format/ffmpeg/ffmpeg_frame.h"
#include "format/video/frame_selection.h"

struct reader {
    struct source source;
    struct video_decoder decoder;
    struct frame_converter converter;
    struct timed_frame frames[2]; /* the current one and the next */
    size_t frame_count;
    bool is_current_given;
    bool is_decoded; /* to its end */
    bool has_ended;

    struct frame_selection selection;
    uint64_t first_position; /* of frame 0 */
    int64_t next_time;       /* no frame before this is wanted */
    int64_t next_number;     /* nor any before this, if decoding has to start over */
    bool has_wanted_frame;

    bool gives_sound; /* the current record is sound */
    struct buffer sound_payload;
};

static void drop_frame(struct reader *reader)
{
    struct timed_frame spent = reader->frames[0];

    ffmpeg.av_frame_unref(spent.frame);
    reader->frames[0] = reader->frames[1];
    reader->frames[1] = spent;
    reader->frame_count--;
}

/* Decodes until there are two frames, unless the video ends or too much sound waits. */
static int decode_ahead(struct reader *reader)
{
    while (reader->frame_count < COUNT_OF(reader->frames) && !reader->is_decoded) {
        struct timed_frame *next = &reader->frames[reader->frame_count];
        int decoded = video_decoder_next(&reader->decoder, next);

        if (decoded < 0 || decoded == DECODED_SOUND)
            return decoded < 0 ? -1 : 0;
        reader->is_decoded = decoded == DECODED_END;
        if (decoded == DECODED_FRAME) {
            reader->frame_count++;
            if (frame_converter_accept(&reader->converter, next->frame) < 0)
                return -1;
        }
    }
    return 0;
}

static uint64_t position_of(const struct reader *reader, int64_t number)
{
    return reader->first_position + (uint64_t)number;
}

/* The number in this video of the frame at a position. */
static int64_t number_at(const struct reader *reader, uint64_t position)
{
    return (int64_t)(position - reader->first_position);
}

static bool is_past_range(const struct reader *reader, const struct timed_frame *frame)
{
    return frame->time >= reader->selection.times.end ||
           position_of(reader, frame->number) >= reader->selection.positions.stop;
}

static bool is_wanted(const struct reader *reader, const struct timed_frame *frame)
{
    uint64_t position = position_of(reader, frame->number);

    return frame->time >= reader->next_time && frame->number >= reader->next_number &&
           position_range_next(reader->selection.positions, position) == position;
}

/* The sound before the first frame that is wanted may be dropped. */
static bool needs_sound(const struct reader *reader)
{
    return reader->decoder.packets.sound.count > 0 && reader->has_wanted_frame;
}

/* The next frame that is wanted, or else the last of the range, which takes the rest of the sound.
 */
static struct seek_target next_target(const struct reader *reader)
{
    const struct frame_selection *selection = &reader->selection;
    uint64_t position =
        position_range_next(selection->positions, position_of(reader, reader->frames[0].number));
    struct seek_target target = {
        .time = INT64_MAX,
        .number = INT64_MAX,
        .frames_left = (int64_t)selection->last,
        .needs_sound = needs_sound(reader),
    };

    if (!time_range_is_all(selection->times))
        target.time = FFMIN(reader->next_time, selection->times.end - 1);
    else if (!selection->last)
        target.number = number_at(reader, size_min(position, selection->positions.stop - 1));
    return target;
}

/* Returns whether the frames at hand were dropped for later ones, or -1. */
static int seek(struct reader *reader)
{
    int moved = video_decoder_seek(&reader->decoder, next_target(reader));

    while (moved > 0 && reader->frame_count > 0)
        drop_frame(reader);
    reader->is_decoded &= moved <= 0;
    return moved;
}

static bool is_last_of_range(const struct reader *reader)
{
    return reader->frame_count == 1 || is_past_range(reader, &reader->frames[1]);
}

/* Leaves out the current frame, and perhaps more, if it can. Returns whether it did, or -1. */
static int leave_out(struct reader *reader)
{
    const struct timed_frame *frame = &reader->frames[0];
    struct packet_queue *packets = &reader->decoder.packets;

    if (reader->selection.last && !reader->has_wanted_frame) {
        int moved = seek(reader);

        reader->has_wanted_frame = true;
        return moved;
    }
    /* A tool that reads a pipe can stop only once it sees that the range has ended. */
    if (is_wanted(reader, frame) || is_past_range(reader, frame))
        return 0;
    if (!needs_sound(reader))
        sound_forget(&packets->sound, frame->time);
    else if (is_last_of_range(reader) || packet_queue_has_much_sound(packets))
        return 0;

    int moved = seek(reader);
    if (moved == 0)
        drop_frame(reader);
    return moved < 0 ? -1 : 1;
}

static int give_sound(struct reader *reader)
{
    reader->gives_sound = true;
    return sound_take_record(&reader->decoder.packets.sound, &reader->source.record,
                             &reader->sound_payload);
}

/* The time up to which the current frame takes the sound. */
static int64_t sound_end(const struct reader *reader)
{
    return reader->frame_count == 1 ? INT64_MAX : reader->frames[1].time;
}

static int give_frame(struct reader *reader)
{
    const struct timed_frame *frame = &reader->frames[0];
    struct packet_queue *packets = &reader->decoder.packets;
    struct record *record = &reader->source.record;
    bool is_followed = reader->frame_count > 1 && reader->frames[1].time >= frame->time;

    if (is_wanted(reader, frame)) {
        reader->has_wanted_frame = true;
        reader->next_number = frame->number + 1;
        reader->next_time = time_range_next(reader->selection.times, frame->time);
    }
    if (reader->selection.position)
        *reader->selection.position = position_of(reader, frame->number);
    reader->source.records = (uint64_t)frame->number;
    reader->is_current_given = true;
    if (frame_converter_begin(&reader->converter, frame,
                              is_followed ? reader->frames[1].time : frame->end, record) < 0)
        return -1;
    if (packets->sound.count == 0)
        return 0;
    return sound_attach(&packets->sound,
                        packet_queue_has_much_sound(packets) ? INT64_MAX : sound_end(reader),
                        &record->tags);
}

static int finish(struct reader *reader)
{
    const struct video_decoder *decoder = &reader->decoder;
    const char *remark =
        *decoder->remark.text ? decoder->remark.text : decoder->packets.demuxer->remark.text;
    int64_t count = reader->frame_count > 0 ? reader->frames[0].number : decoder->number;

    reader->has_ended = true;
    if (decoder->number == 0)
        return fail("found no frame that ffmpeg can decode%s%s", *remark ? ": " : "", remark);
    if (*remark)
        warning("%s: ffmpeg read it, but said: %s", reader->source.name, remark);
    if (reader->selection.position)
        *reader->selection.position = position_of(reader, count);
    return input_check_unchanged(reader->source.input);
}

static bool has_too_much_sound(const struct reader *reader)
{
    return sound_size(&reader->decoder.packets.sound) > SOUND_TAG_LIMIT;
}

/* A pipe is read to its end, so that its writer does not fail. */
static bool may_stop_at(const struct reader *reader, size_t index)
{
    return index >= reader->frame_count || (reader->decoder.packets.demuxer->is_seekable &&
                                            is_past_range(reader, &reader->frames[index]));
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    int status = 1;

    if (reader->decoder.number == 0 && reader->selection.position)
        reader->first_position = *reader->selection.position;
    if (reader->is_current_given)
        drop_frame(reader);
    reader->is_current_given = reader->gives_sound = false;
    *item = ITEM_END;
    while (status > 0 && !reader->has_ended) {
        if ((reader->frame_count == 0 || !may_stop_at(reader, 0)) && decode_ahead(reader) < 0)
            return -1;
        if (!has_too_much_sound(reader) && may_stop_at(reader, 0))
            return finish(reader);
        status = has_too_much_sound(reader) ? 0 : leave_out(reader);
    }
    if (status < 0 || reader->has_ended)
        return status < 0 ? -1 : 0;
    *item = ITEM_RECORD;
    if (!has_too_much_sound(reader) &&
        packet_queue_read_sound(&reader->decoder.packets, sound_end(reader),
                                !may_stop_at(reader, 1)) < 0)
        return -1;
    return has_too_much_sound(reader) ? give_sound(reader) : give_frame(reader);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;

    if (!reader->gives_sound)
        return pixel_reader_piece(&reader->converter.pixels, piece);
    *piece = piece_of_memory(reader->sound_payload.data, reader->sound_payload.size);
    reader->sound_payload.size = 0;
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    for (size_t i = 0; i < COUNT_OF(reader->frames) && reader->frames[i].frame; i++)
        ffmpeg.av_frame_free(&reader->frames[i].frame);
    frame_converter_free(&reader->converter);
    video_decoder_free(&reader->decoder);
    buffer_free(&reader->sound_payload);
}

static int start(struct reader *reader, const struct read_options *options)
{
    /* Those that count the frames of a file to name or number them must get all of them. */
    bool selects =
        options->frames && !options->wanted && !options->images_only && !options->in_image_list;

    reader->selection =
        selects ? *options->frames : (struct frame_selection){ALL_TIMES, ALL_POSITIONS};
    reader->next_time = reader->selection.times.start;
    reader->converter = (struct frame_converter){&reader->decoder, reader->source.name};
    reader->converter.pixels.ignores_chroma = options->ignores_chroma;
    if (video_decoder_open(&reader->decoder, reader->source.input, options) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(reader->frames); i++) {
        reader->frames[i].frame = ffmpeg.av_frame_alloc();
        if (!reader->frames[i].frame)
            return fail_memory();
    }
    return 0;
}

struct source *ffmpeg_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    if (start(reader, options) < 0) {
        input_explain_error(input);
        source_free(&reader->source);
        return NULL;
    }
    return &reader->source;
}
