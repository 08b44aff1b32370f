/* The writer of compressed video: frames are converted, encoded and spooled, and then written
 * together with the sound. */
#include <math.h>

#include "format/ffmpeg/ffmpeg_frame_maker.h"
#include "format/ffmpeg/ffmpeg_soundtrack.h"
#include "format/ffmpeg/ffmpeg_video_encoder.h"
#include "stream/content.h"

/* GIF counts in hundredths of a second, and browsers show a frame of one for ten. */
enum {
    GIF_TICKS = 100,
    GIF_LEAST_DELAY = 2
};

/* Matroska's unit of time, in seconds. Frames that share a time are set this far apart. */
#define LEAST_STEP 0.001

struct writer {
    struct sink sink;
    struct sequence sequence;
    struct ffmpeg_output file;
    struct encoder_traits traits;
    struct frame_maker maker;
    struct video_encoder encoder;
    struct soundtrack soundtrack;
    struct rate_converter converter;

    bool is_frame; /* the current record: it is not sound */
    struct frame_timing timing;

    /* A frame waits for the next, which ends it. */
    AVFrame *waiting;
    double waiting_start;
    bool warned_of_dropping;

    AVStream *stream;
    AVPacket *packet;
    int64_t next_dts;
};

/* A later source may bring the first sound, or sound of another kind, and the header must describe
 * all of it. So a file that nobody reads before it is complete is written only at the end. */
static bool writes_at_end(const struct writer *writer)
{
    return writer->sink.output->hidden && writer->sequence.holds_sound &&
           sequence_keeps_sound(&writer->sequence);
}

static int write_header(struct writer *writer)
{
    writer->stream = video_encoder_add_stream(&writer->encoder);
    writer->next_dts = INT64_MIN;
    if (!writer->stream || soundtrack_add_streams(&writer->soundtrack, writes_at_end(writer)) < 0)
        return -1;
    return ffmpeg_output_write_header(&writer->file);
}

static int64_t to_ticks(const struct writer *writer, int64_t nanoseconds)
{
    return ffmpeg.av_rescale_q(nanoseconds, (AVRational){1, NANOSECONDS},
                               writer->stream->time_base);
}

static int write_packet(struct writer *writer, AVPacket *packet)
{
    int64_t end = to_ticks(writer, packet->pts + packet->duration);
    int64_t dts = to_ticks(writer, packet->dts);
    int64_t pts = to_ticks(writer, packet->pts);
    bool may_share_times = writer->file.context->oformat->flags & AVFMT_TS_NONSTRICT;

    if (soundtrack_write_until(&writer->soundtrack, fmax((double)packet->dts / NANOSECONDS, 0)) < 0)
        return -1;
    packet->dts = FFMAX(dts, writer->next_dts);
    packet->pts = FFMAX(pts, packet->dts);
    packet->duration = FFMAX(end - packet->pts, 1);
    writer->next_dts = packet->dts + !may_share_times;
    /* The muxer of GIF takes the delay of its last frame from this option only. */
    if (writer->traits.has_palette)
        ffmpeg.av_opt_set_int(writer->file.context->priv_data, "final_delay",
                              FFMIN(packet->duration, UINT16_MAX), 0);
    return ffmpeg_output_write(&writer->file, writer->stream, packet);
}

static int write_spooled(struct writer *writer)
{
    struct packet_spool *spool = &writer->encoder.spool;

    if (spool->count == 0)
        return 0;
    if (!writer->file.has_header && write_header(writer) < 0)
        return -1;
    while (spool->count > 0) {
        if (packet_spool_pop(spool, writer->packet) < 0 || write_packet(writer, writer->packet) < 0)
            return -1;
    }
    return ffmpeg_output_publish(&writer->file);
}

static int encode(struct writer *writer, double start, double duration, bool is_last)
{
    if (video_encoder_send(&writer->encoder, writer->waiting, start, duration, is_last) < 0)
        return -1;
    return writes_at_end(writer) && !is_last ? 0 : write_spooled(writer);
}

static int encode_at_constant_rate(struct writer *writer, double end, bool is_last)
{
    struct rate_converter *converter = &writer->converter;
    double period = 1 / ratio_value(converter->rate);
    uint64_t next = converter->written;
    uint64_t repeats;

    /* The last frame is never dropped: it tells the encoder to finish. */
    rate_converter_keeps(converter, is_last ? INFINITY : writer->waiting_start,
                         writer->sink.output->name);
    if (rate_converter_fill(converter, end, &repeats) < 0)
        return -1;
    for (; next < converter->written; next++) {
        if (encode(writer, (double)next * period, period,
                   is_last && next + 1 == converter->written) < 0)
            return -1;
    }
    writer->waiting_start = end;
    return 0;
}

static bool is_too_brief_for_gif(const struct writer *writer, double end)
{
    return writer->traits.has_palette && !writer->sequence.timeline.is_constant &&
           round(end * GIF_TICKS) - round(writer->waiting_start * GIF_TICKS) < GIF_LEAST_DELAY;
}

/* Encodes the frame that waits, and sets the start of the next. */
static int encode_waiting(struct writer *writer, double end, bool is_last)
{
    double start = writer->waiting_start;

    if (writer->file.muxer->has_constant_rate)
        return encode_at_constant_rate(writer, end, is_last);
    if (is_too_brief_for_gif(writer, end)) {
        if (is_last)
            return encode(writer, start, (double)GIF_LEAST_DELAY / GIF_TICKS, true);
        if (!writer->warned_of_dropping)
            warning("%s: gif is shown at no more than 50 frames a second, so some are dropped: "
                    "--fps keeps all",
                    writer->sink.output->name);
        writer->warned_of_dropping = true;
        return 0;
    }
    writer->waiting_start = end > start ? end : start + LEAST_STEP;
    return encode(writer, start, writer->waiting_start - start, is_last);
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    struct sequence *sequence = &writer->sequence;

    writer->maker.bitmap.pixels.size = 0;
    if (sequence_add(sequence, &sink->record, &writer->is_frame, &writer->timing) < 0)
        return -1;
    if (!writer->is_frame)
        return 0;
    if (soundtrack_add_frame(&writer->soundtrack, &sink->record.tags, &writer->timing) < 0)
        return -1;
    if (sequence->frames > 1)
        return encode_waiting(writer, writer->timing.start, false);
    writer->waiting_start = writer->timing.start;
    writer->converter.rate = sequence->clip.rate;
    return frame_maker_open(&writer->maker, sequence, &writer->traits);
}

static int put(struct sink *sink, const struct piece *piece)
{
    return piece_append(piece, &((struct writer *)sink)->maker.bitmap.pixels);
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    const struct bitmap *bitmap = &writer->maker.bitmap;

    if (!writer->is_frame)
        return soundtrack_add_record(&writer->soundtrack, &sink->record, bitmap->pixels.data);
    ffmpeg.av_frame_unref(writer->waiting);
    if (frame_maker_run(&writer->maker, &sink->record, writer->waiting) < 0)
        return -1;
    if (writer->sequence.frames == 1 &&
        video_encoder_open(&writer->encoder, writer->waiting, &bitmap->tags) < 0)
        return fail_at("%s", sink->output->name);
    return 0;
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    double end = timeline_end(&writer->sequence.timeline);

    if (clip_require_frames(&writer->sequence.clip) < 0)
        return -1;
    soundtrack_end(&writer->soundtrack, end);
    if (encode_waiting(writer, end, true) < 0)
        return -1;
    if (!writer->file.has_header)
        return fail("%s gave no packet", writer->traits.codec->name);
    return soundtrack_finish(&writer->soundtrack) < 0 ? -1 : ffmpeg_output_finish(&writer->file);
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    soundtrack_free(&writer->soundtrack);
    video_encoder_free(&writer->encoder);
    frame_maker_free(&writer->maker);
    ffmpeg_output_free(&writer->file);
    sequence_free(&writer->sequence);
    if (writer->waiting)
        ffmpeg.av_frame_free(&writer->waiting);
    if (writer->packet)
        ffmpeg.av_packet_free(&writer->packet);
}

static int open_writer(struct sink *sink, const struct format *format,
                       const struct write_options *options)
{
    struct writer *writer = (struct writer *)sink;
    struct output *output = sink->output;

    if (ffmpeg_load() < 0)
        return -1;
    writer->sequence = (struct sequence){options, output->name, format->name,
                                         format->muxer->sound_encoder != NULL};
    writer->encoder = (struct video_encoder){&writer->sequence, &writer->traits, &writer->file};
    writer->waiting = ffmpeg.av_frame_alloc();
    writer->packet = ffmpeg.av_packet_alloc();
    if (!writer->waiting || !writer->packet)
        return fail_memory();
    if (ffmpeg_output_open(&writer->file, format->muxer, output) < 0 ||
        encoder_traits_find(options->codec, &writer->file, &writer->traits) < 0)
        return -1;
    return soundtrack_open(&writer->soundtrack, &writer->sequence, &writer->file);
}

const struct writer_ops ffmpeg_writer = {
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
