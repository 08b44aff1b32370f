#include "format/ffmpeg/ffmpeg_defer.h"

#include "format/deferral.h"
#include "format/ffmpeg/ffmpeg_frame_order.h"
#include "format/ffmpeg/ffmpeg_read.h"
#include "format/ffmpeg/ffmpeg_track_tags.h"
#include "format/video/clip.h"
#include "format/video/frame_selection.h"
#include "format/video/packet_list.h"

/* The source's `input` stays at the start of the file, and parts of it are read. Its `inner` is the
 * ordinary reader, once frames are decoded. */
struct reader {
    struct source source;
    struct read_options options; /* for `inner` */
    struct frame_selection selection;
    struct deferral *deferral;
    size_t video;
    uint64_t indexed; /* frames that can be sought: past an estimate, the end might be missed */
    int64_t number;   /* of the next frame */
    int64_t target;   /* of the last seek */
    int64_t decoded_until; /* the number after the last frame of `inner` */

    bool defers;
    struct input *scanned;
    struct frame_order order;
    AVRational rate;
    struct tags track;
    int64_t key_pts;
    struct buffer list; /* of struct listed_packet */
    struct buffer payload;
};

static struct input *whole_file(const struct reader *reader)
{
    return input_part(reader->source.input, input_available(reader->source.input));
}

/* One frame early, since the first frame after a seek may get other sound than it otherwise does.
 */
static int64_t seek_target(const struct reader *reader)
{
    return (int64_t)size_max(size_min(reader->deferral->first_wanted, reader->indexed), 1) - 1;
}

static int start_scanning(struct reader *reader)
{
    struct input *input = whole_file(reader);

    if (!input)
        return -1;
    frame_order_free(&reader->order);
    input_close(reader->scanned);
    reader->scanned = input;
    reader->key_pts = INT64_MIN;
    input->meter = reader->deferral->defers_videos ? reader->source.input->meter : NULL;
    return frame_order_open(&reader->order, input, !reader->options.ignores_sound);
}

static int start_decoding(struct reader *reader)
{
    struct source *source = &reader->source;
    struct input *input = whole_file(reader);

    if (!input)
        return -1;
    reader->target = seek_target(reader);
    reader->number = FFMAX(reader->number, reader->target);
    reader->selection = (struct frame_selection){ALL_TIMES, ALL_POSITIONS};
    reader->selection.positions.first = (uint64_t)FFMAX(reader->number - 1, 0);
    input->meter = reader->number == 0 ? source->input->meter : NULL;
    reader->decoded_until = 0;
    source_free(source->inner);
    source->inner = ffmpeg_reader(input, &reader->options);
    return source->inner ? 0 : -1;
}

static int next_decoded(struct reader *reader, enum item *item)
{
    struct source *source = &reader->source;
    int64_t number = -1;

    if ((!source->inner || seek_target(reader) > FFMAX(reader->target, reader->number)) &&
        start_decoding(reader) < 0)
        return -1;
    while (number < reader->number) {
        if (source_next(source->inner, item) < 0)
            return -1;
        if (*item == ITEM_END)
            return 0;
        /* Sound between the frames goes with the one that follows. */
        number = reader->decoded_until;
        if (tags_integers(&source->inner->record.tags, "frame", &number, 1))
            reader->decoded_until = number + 1;
    }
    reader->number = reader->decoded_until;
    return record_copy(&source->record, &source->inner->record);
}

/* Moves the packets up to that of a frame from the queue to the payload and its list. */
static int take_packets(struct reader *reader, const struct ordered_frame *frame)
{
    struct packet_queue *packets = &reader->order.packets;

    reader->list.size = reader->payload.size = 0;
    for (; packets->removed <= frame->packet; packet_queue_remove(packets, 1)) {
        const AVPacket *packet = packet_queue_at(packets, 0)->packet;
        const struct listed_packet listed = {
            .size = packet->size,
            .pts = packet_queue_pts(packets, packet),
            .dts = packet->dts,
            .duration = packet->duration,
            .flags = (packet->flags & AV_PKT_FLAG_KEY ? PACKET_KEY : 0) |
                     (packet->flags & AV_PKT_FLAG_DISCARD ? PACKET_DROPPED : 0),
        };

        if (buffer_append(&reader->list, &listed, sizeof listed) < 0 ||
            buffer_append(&reader->payload, packet->data, (size_t)packet->size) < 0)
            return -1;
    }
    return 0;
}

/* Sets the times between which the first frame is shown, as the decoder would. */
static int time_frame(const struct reader *reader, int64_t *time, int64_t *end)
{
    const struct frame_order *order = &reader->order;
    const struct ordered_frame *frame = order->ahead;
    const AVRational time_base = order->packets.stream->time_base;
    int64_t duration = frame->duration;

    if (duration <= 0 && reader->rate.num > 0)
        duration = ffmpeg.av_rescale_q(1, av_inv_q(reader->rate), time_base);
    *time = packet_queue_time(&order->packets, frame->pts);
    *end = packet_queue_time(&order->packets,
                             order->count > 1 ? frame[1].pts : frame->pts + FFMAX(duration, 0));
    if (*time < INT64_MIN / 2 || *end < INT64_MIN / 2 || *end > INT64_MAX / 2)
        return fail("found a frame at %g s, expected a time within 146 years",
                    (double)frame->pts * av_q2d(time_base));
    return 0;
}

static int attach_sound(struct packet_queue *packets, int64_t end, struct tags *tags)
{
    if (packets->sound.count == 0)
        return 0;
    if (packet_queue_read_sound(packets, end, true) < 0)
        return -1;
    return sound_attach(&packets->sound, packet_queue_has_much_sound(packets) ? INT64_MAX : end,
                        tags);
}

static int give_frame(struct reader *reader)
{
    struct frame_order *order = &reader->order;
    const struct ordered_frame *frame = order->ahead;
    struct record *record = &reader->source.record;
    struct tags *tags = &record->tags;
    bool is_last = order->count == 1;
    int64_t time;
    int64_t end;

    if (frame->is_entry && order->number > 0)
        reader->key_pts = frame->pts;

    const int64_t place[PLACE_FIELDS] = {
        [PLACE_VIDEO] = (int64_t)reader->video,
        [PLACE_PTS] = frame->pts,
        [PLACE_KEY_PTS] = reader->key_pts,
        [PLACE_BEFORE_KEY] = !is_last && frame[1].is_entry,
        [PLACE_IS_LAST] = is_last,
    };
    if (time_frame(reader, &time, &end) < 0 || take_packets(reader, frame) < 0 ||
        tags_copy(tags, &reader->track) < 0 ||
        tags_set(tags, PLACE_TAG, TAG_INTEGERS, place, sizeof place) < 0 ||
        tags_set(tags, "packet-list", TAG_INTEGERS, reader->list.data, reader->list.size) < 0 ||
        tags_set_integer(tags, "frame", order->number) < 0 ||
        tags_set_integer(tags, "time", time) < 0 ||
        tags_set_integer(tags, "duration", end - time) < 0 ||
        attach_sound(&order->packets, is_last ? INT64_MAX : end, tags) < 0)
        return -1;
    record->dtype = DTYPE_U8;
    record->shape = (struct shape){1, {reader->payload.size}};
    frame_order_take(order);
    return 0;
}

/* Returns an enum order_state, or -1. */
static int look_ahead(struct reader *reader)
{
    int64_t target = seek_target(reader);

    if (!reader->defers || !reader->deferral->defers_videos)
        return ORDER_UNCERTAIN;
    if (target > FFMAX(reader->target, reader->number)) {
        int has_place = frame_order_seek(&reader->order, target);

        reader->target = target;
        if (has_place < 0 || (!has_place && start_scanning(reader) < 0))
            return -1;
    }

    int state = frame_order_fill(&reader->order);
    if (state == ORDER_READY && sound_size(&reader->order.packets.sound) > SOUND_TAG_LIMIT)
        return ORDER_SOUND;
    return state;
}

static int next_record(struct reader *reader, enum item *item)
{
    struct packet_queue *packets = &reader->order.packets;
    int state;

    /* After a seek that failed, the frames that have been given come again. */
    while ((state = look_ahead(reader)) == ORDER_READY && reader->order.count > 0) {
        if (give_frame(reader) < 0)
            return -1;
        if (reader->order.number > reader->number)
            break;
    }
    reader->defers = state != ORDER_UNCERTAIN;
    *item = ITEM_RECORD;
    if (state < 0)
        return -1;
    if (state == ORDER_UNCERTAIN)
        return next_decoded(reader, item);
    if (state == ORDER_SOUND)
        return sound_take_record(&packets->sound, &reader->source.record, &reader->payload);
    if (reader->order.number > reader->number) {
        reader->number = reader->order.number;
        return 0;
    }
    if (*packets->demuxer->remark.text)
        warning("%s: ffmpeg read it, but said: %s", reader->source.name,
                packets->demuxer->remark.text);
    *item = ITEM_END;
    return 0;
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    int status = next_record(reader, item);

    /* source_next counts the record. */
    source->records = (uint64_t)FFMAX(reader->number - 1, 0);
    return status;
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;

    if (source->inner)
        return source_pass_piece(source, piece);
    *piece = piece_of_memory(reader->payload.data, reader->payload.size);
    reader->payload.size = 0;
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    frame_order_free(&reader->order);
    input_close(reader->scanned);
    tags_free(&reader->track);
    buffer_free(&reader->list);
    buffer_free(&reader->payload);
}

/* The first frame sets the layout of all, and shows whether the video begins as its packets say. */
static int describe_by_decoding(struct reader *reader, struct video_decoder *decoder,
                                struct timed_frame *first)
{
    struct frame_converter converter = {decoder, reader->source.name};
    const int64_t rate[] = {reader->rate.num, reader->rate.den};
    int decoded = video_decoder_next(decoder, first);

    reader->defers =
        decoded == DECODED_FRAME && first->pts == reader->order.ahead[0].pts &&
        !(ffmpeg.av_pix_fmt_desc_get(first->frame->format)->flags & AV_PIX_FMT_FLAG_PAL);
    /* If the frame is damaged, the ordinary reader will say so. */
    if (!reader->defers)
        return decoded < 0 && error_last()->kind != ERROR_DATA ? -1 : 0;

    int status = frame_converter_accept(&converter, first->frame);
    if (status == 0)
        status = track_tags_describe(&converter, first->frame, &reader->track);
    if (status == 0 && rate[0] > 0)
        status = tags_set(&reader->track, "rate", TAG_INTEGERS, rate, sizeof rate);
    frame_converter_free(&converter);
    return status;
}

/* The decoder borrows the demuxer, and gets copies of the packets up to the first frame's. */
static int open_decoder(const struct frame_order *order, struct video_decoder *decoder)
{
    const struct packet_queue *packets = &order->packets;

    decoder->packets = (struct packet_queue){packets->demuxer, packets->stream, .ended = true};
    decoder->resume_pts = AV_NOPTS_VALUE;
    for (size_t i = 0; i <= order->ahead[0].packet; i++) {
        AVPacket *copy = ffmpeg.av_packet_clone(packet_queue_at(packets, i)->packet);

        if (!copy)
            return fail_memory();
        if (packet_queue_append(&decoder->packets, copy) < 0)
            return -1;
    }
    return video_decoder_start(decoder, 1);
}

static int describe_track(struct reader *reader)
{
    struct frame_order *order = &reader->order;
    int state = frame_order_fill(order);

    if (state != ORDER_READY || order->count == 0 || stream_has_side_alpha(order->packets.stream))
        return state < 0 ? -1 : 0;

    struct video_decoder decoder = {0};
    struct timed_frame first = {ffmpeg.av_frame_alloc()};
    int status = first.frame ? open_decoder(order, &decoder) : fail_memory();
    if (status == 0)
        status = describe_by_decoding(reader, &decoder, &first);
    ffmpeg.av_frame_free(&first.frame);
    decoder.packets.demuxer = NULL;
    video_decoder_free(&decoder);
    return status;
}

static int start(struct reader *reader)
{
    struct packet_queue *packets = &reader->order.packets;

    if (start_scanning(reader) < 0)
        return -1;

    AVRational rate = ffmpeg.av_guess_frame_rate(packets->demuxer->format, packets->stream, NULL);
    struct ratio reduced = ratio_of((uint64_t)FFMAX(rate.num, 0), (uint64_t)FFMAX(rate.den, 0));
    double per_second = reduced.numerator > 0 ? ratio_value(reduced) : 0;
    uint64_t length = seek_estimate_length(packets, per_second);

    reader->rate = (AVRational){reduced.numerator, reduced.denominator};
    reader->indexed = seek_can_count_by_index(packets) ? length : 0;
    reader->video = deferral_add_video(reader->deferral, length,
                                       seek_is_regular(packets, per_second) ? per_second : 0);
    return reader->deferral->defers_videos ? describe_track(reader) : 0;
}

struct source *ffmpeg_deferring_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    reader->deferral = options->deferral;
    reader->options = *options;
    reader->options.images_only = false;
    reader->options.frames = &reader->selection;
    if (start(reader) == 0)
        return &reader->source;
    source_free(&reader->source);
    return NULL;
}
