#include "format/ffmpeg/ffmpeg_demuxer.h"

#include <stdlib.h>
#include <string.h>

#include "format/video/container.h"
#include "stream/spill.h"

#define IO_BUFFER_SIZE (64 * KIB)

/* The largest frame of the highest level of H.264, H.265 and AV1. A larger one is believed only of
 * a file that has a byte for every PIXELS_PER_BYTE of it, or of a pipe up to PIPE_PIXELS. */
#define USUAL_PIXELS ((int64_t)8192 * 4352)
#define PIPE_PIXELS (4 * USUAL_PIXELS)
#define PIXELS_PER_BYTE 256

/* Steps of the clock that count as a jump, as they do for the ffmpeg program. */
#define JUMP_FORWARD (10 * (int64_t)AV_TIME_BASE)
#define JUMP_BACK (AV_TIME_BASE / 10)

/* Times beyond this are refused, so that sums of a few cannot overflow. */
#define MAX_TICKS (INT64_MAX / 8)

/* None of these names other files, except MP4, whose references FFmpeg follows only if asked. */
static const char sound_formats[] = "aac,ac3,aiff,amr,asf,au,avi,caf,dts,dv,eac3,flac,flv,matroska,"
                                    "mov,mp3,mpeg,mpegts,mxf,nut,ogg,w64,wav,wv";

/* A demuxer may read a part twice, or not at all, but the meter must end at the file's size. */
static void advance_meter(struct demuxer *demuxer, uint64_t size)
{
    size = size_min(size, demuxer->unmetered);
    demuxer->unmetered -= size;
    if (demuxer->meter)
        atomic_fetch_add_explicit(demuxer->meter, size, memory_order_relaxed);
}

static int read_bytes(void *opaque, uint8_t *data, int most)
{
    struct demuxer *demuxer = opaque;
    struct input *input = demuxer->input;
    const unsigned char *buffered;
    size_t size = input->is_file ? input_available(input) : 0;

    if (*demuxer->input_error.text)
        return AVERROR_EXTERNAL;
    if ((!input->is_file && input_peek(input, 1, &buffered, &size) < 0) ||
        input_read(input, data, size_min(size, (size_t)most)) < 0) {
        demuxer->input_error = *error_last();
        return AVERROR_EXTERNAL;
    }
    size = size_min(size, (size_t)most);
    advance_meter(demuxer, size);
    return size > 0 ? (int)size : AVERROR_EOF;
}

/* FFmpeg has made the offset absolute. */
static int64_t seek_bytes(void *opaque, int64_t offset, int whence)
{
    const struct demuxer *demuxer = opaque;

    if (whence & AVSEEK_SIZE)
        return (int64_t)(demuxer->input->end - demuxer->base);
    if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0)
        return AVERROR(EINVAL);
    input_seek(demuxer->input, demuxer->base + (uint64_t)offset);
    return offset;
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                          AVDictionary **options)
{
    (void)format;
    (void)io;
    (void)url;
    (void)flags;
    (void)options;
    return AVERROR(EPERM);
}

/* Turns the outcome of a call to libavformat, with all that it logged, into 0 or an error. */
static int check_call(struct demuxer *demuxer, int result, const char *action)
{
    struct ffmpeg_log log = ffmpeg_log_take(&demuxer->log);
    char reason[AV_ERROR_MAX_STRING_SIZE];

    if (*demuxer->input_error.text) {
        *error_last() = demuxer->input_error;
        return -1;
    }
    if (result == AVERROR(ENOMEM) || log.lacked_memory)
        return fail_memory();
    if (log.cut_off || result == AVERROR_EOF)
        return fail("cut off after %" PRIu64 " bytes, expected more",
                    (demuxer->is_seekable ? demuxer->input->end : demuxer->input->position) -
                        demuxer->base);
    if (!*demuxer->remark.text)
        demuxer->remark = log.first_error;
    if (result >= 0)
        return 0;
    ffmpeg.av_strerror(result, reason, sizeof reason);
    return fail("%s: %s", action, *log.first_error.text ? log.first_error.text : reason);
}

static int copy_to_file(struct demuxer *demuxer)
{
    demuxer->input = demuxer->copy = spill_rest(demuxer->input, demuxer->input->name);
    return demuxer->copy ? 0 : -1;
}

static int open_io(struct demuxer *demuxer)
{
    struct input *input = demuxer->input;
    unsigned char *buffer = ffmpeg.av_malloc(IO_BUFFER_SIZE);

    demuxer->is_seekable = input->is_file;
    demuxer->base = input->position;
    demuxer->max_pixels = PIPE_PIXELS;
    if (input->is_file) {
        demuxer->max_pixels = (int64_t)size_clamp(
            size_min(input_available(input), INT_MAX) * PIXELS_PER_BYTE, USUAL_PIXELS, INT_MAX);
        demuxer->unmetered = input_available(input);
        demuxer->meter = input->meter;
        input->meter = NULL;
    }
    if (buffer)
        demuxer->io = ffmpeg.avio_alloc_context(buffer, IO_BUFFER_SIZE, 0, demuxer, read_bytes,
                                                NULL, input->is_file ? seek_bytes : NULL);
    if (demuxer->io)
        return 0;
    ffmpeg.av_free(buffer);
    return fail_memory();
}

/* Without a `name`, FFmpeg detects one of the sound formats. */
static int read_header(struct demuxer *demuxer, const char *name)
{
    const AVInputFormat *kind = name ? ffmpeg.av_find_input_format(name) : NULL;

    if (name && !kind)
        return fail("found %s, which this build of FFmpeg cannot read", name);
    demuxer->format = ffmpeg.avformat_alloc_context();
    if (!demuxer->format ||
        ffmpeg.av_opt_set(demuxer->format, "format_whitelist", name ? name : sound_formats, 0) <
            0 ||
        ffmpeg.av_opt_set(demuxer->format, "protocol_whitelist", "", 0) < 0)
        return fail_memory();
    demuxer->format->pb = demuxer->io;
    demuxer->format->io_open = refuse_to_open;
    demuxer->format->opaque = &demuxer->log;

    int result = ffmpeg.avformat_open_input(&demuxer->format, "", kind, NULL);
    if (!name && result == AVERROR(EINVAL))
        return fail("found a playlist or an unusual format, expected a sound file or a video");
    return check_call(demuxer, result, "cannot read its header");
}

static int check_sizes(const struct demuxer *demuxer)
{
    for (unsigned i = 0; i < demuxer->format->nb_streams; i++) {
        const AVCodecParameters *codec = demuxer->format->streams[i]->codecpar;

        if ((int64_t)codec->width * codec->height > demuxer->max_pixels)
            return fail("found frames of %dx%d, expected at most %" PRId64
                        " pixels from this input",
                        codec->width, codec->height, demuxer->max_pixels);
    }
    return 0;
}

/* This decodes a few frames, so the limit on their size must hold here too. */
static int probe_streams(struct demuxer *demuxer)
{
    unsigned count = demuxer->format->nb_streams;
    AVDictionary **options = allocate(count + 1, sizeof(AVDictionary *));
    int status = options ? 0 : -1;

    for (unsigned i = 0; status == 0 && i < count; i++) {
        if (ffmpeg.av_dict_set_int(&options[i], "max_pixels", demuxer->max_pixels, 0) < 0)
            status = fail_memory();
    }
    ffmpeg_log_bind(&demuxer->log);
    if (status == 0)
        status = check_call(demuxer, ffmpeg.avformat_find_stream_info(demuxer->format, options),
                            "cannot read its tracks");
    ffmpeg_log_bind(NULL);
    for (unsigned i = 0; options && i < count; i++)
        ffmpeg.av_dict_free(&options[i]);
    free(options);
    return status;
}

/* A file starts with its earliest track. But sound before the container's time 0 is only there to
 * prime the decoder. */
static int64_t find_origin(const AVFormatContext *format)
{
    int64_t start = format->start_time;

    if (start == AV_NOPTS_VALUE || llabs(start) > MAX_TICKS)
        return 0;
    for (unsigned i = 0; i < format->nb_streams && start < 0; i++) {
        const AVStream *stream = format->streams[i];

        if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
            stream->start_time != AV_NOPTS_VALUE && stream->start_time < 0)
            return start;
    }
    return start < 0 ? 0 : start;
}

static int start_clock(struct demuxer *demuxer)
{
    const AVFormatContext *format = demuxer->format;

    demuxer->origin = find_origin(format);
    demuxer->stream_count = format->nb_streams;
    if (!(format->iformat->flags & AVFMT_TS_DISCONT))
        return 0;
    demuxer->next_dts = allocate(format->nb_streams + 1, sizeof *demuxer->next_dts);
    for (unsigned i = 0; demuxer->next_dts && i < format->nb_streams; i++)
        demuxer->next_dts[i] = AV_NOPTS_VALUE;
    return demuxer->next_dts ? 0 : -1;
}

static int start(struct demuxer *demuxer, const char *name)
{
    bool streams = false;

    if (ffmpeg_load() < 0 || (name && container_can_stream(demuxer->input, name, &streams) < 0) ||
        (!demuxer->input->is_file && !streams && copy_to_file(demuxer) < 0) ||
        (name && demuxer->input->is_file && container_check_length(demuxer->input, name) < 0))
        return -1;
    demuxer->is_transport_stream = name && strcmp(name, "mpegts") == 0;
    demuxer->has_full_index = name && strcmp(name, "mov") == 0 && !streams;
    if (open_io(demuxer) < 0 || read_header(demuxer, name) < 0 || check_sizes(demuxer) < 0 ||
        probe_streams(demuxer) < 0)
        return -1;
    for (unsigned i = 0; i < demuxer->format->nb_streams; i++)
        demuxer->format->streams[i]->discard = AVDISCARD_ALL;
    return start_clock(demuxer);
}

static struct demuxer *new_demuxer(struct input *input, const char *name)
{
    struct demuxer *demuxer = allocate(1, sizeof *demuxer);

    if (!demuxer)
        return NULL;
    demuxer->input = input;
    if (start(demuxer, name) == 0)
        return demuxer;
    demuxer_close(demuxer);
    return NULL;
}

struct demuxer *demuxer_open_video(struct input *input)
{
    const char *name;

    return container_identify(input, &name) < 0 ? NULL : new_demuxer(input, name);
}

struct demuxer *demuxer_open_sound(struct input *input)
{
    const unsigned char *head;
    size_t size;

    if (input_peek(input, KIB, &head, &size) < 0)
        return NULL;
    if (size > 0 && container_sniff(head, size) == SNIFF_YES)
        return demuxer_open_video(input);
    return new_demuxer(input, NULL);
}

struct demuxer *demuxer_open_empty(void)
{
    struct demuxer *demuxer = ffmpeg_load() == 0 ? allocate(1, sizeof *demuxer) : NULL;

    if (!demuxer)
        return NULL;
    demuxer->max_pixels = PIPE_PIXELS;
    demuxer->format = ffmpeg.avformat_alloc_context();
    if (demuxer->format)
        return demuxer;
    free(demuxer);
    error_set_memory();
    return NULL;
}

int64_t demuxer_origin(const struct demuxer *demuxer, const AVStream *stream)
{
    return ffmpeg.av_rescale_q(demuxer->origin, AV_TIME_BASE_Q, stream->time_base);
}

static bool is_in_range(int64_t ticks)
{
    return ticks >= -MAX_TICKS && ticks <= MAX_TICKS;
}

/* Moves the origin by as much as the clock has jumped, as where two recordings were joined. */
static void follow_clock(struct demuxer *demuxer, const AVStream *stream, const AVPacket *packet)
{
    int64_t *expected = &demuxer->next_dts[packet->stream_index];
    int64_t dts = ffmpeg.av_rescale_q(packet->dts, stream->time_base, AV_TIME_BASE_Q);
    int64_t duration = ffmpeg.av_rescale_q(packet->duration, stream->time_base, AV_TIME_BASE_Q);

    if (!is_in_range(dts) || !is_in_range(duration) || !is_in_range(demuxer->origin))
        return;
    if (*expected != AV_NOPTS_VALUE) {
        int64_t step = dts - demuxer->origin - *expected;

        if (step > JUMP_FORWARD || step < -JUMP_BACK - duration)
            demuxer->origin += step;
    }
    *expected = dts - demuxer->origin + duration;
}

static int shift_time(int64_t *ticks, int64_t origin)
{
    if (*ticks == AV_NOPTS_VALUE)
        return 0;
    if (!is_in_range(*ticks) || !is_in_range(origin))
        return fail("found the timestamp %" PRId64 ", expected one within 2^60", *ticks);
    *ticks -= origin;
    return 0;
}

static int shift_times(struct demuxer *demuxer, AVPacket *packet)
{
    const AVStream *stream = demuxer->format->streams[packet->stream_index];

    if (packet->duration < 0 || packet->duration > MAX_TICKS)
        packet->duration = 0;
    if (demuxer->next_dts && packet->dts != AV_NOPTS_VALUE)
        follow_clock(demuxer, stream, packet);

    int64_t origin = demuxer_origin(demuxer, stream);
    return shift_time(&packet->pts, origin) < 0 ? -1 : shift_time(&packet->dts, origin);
}

/* What is left of a pipe is read, so that its writer does not fail, and to learn whether it has. */
static int finish(struct demuxer *demuxer)
{
    struct input *input = demuxer->input;
    const unsigned char *bytes;

    for (size_t size = !input->is_file; size > 0; input_consume(input, size)) {
        if (input_peek(input, 1, &bytes, &size) < 0)
            return -1;
    }
    advance_meter(demuxer, UINT64_MAX);
    return input_check_unchanged(input);
}

static int read_any(struct demuxer *demuxer, AVPacket *packet)
{
    int result = ffmpeg.av_read_frame(demuxer->format, packet);
    bool ended = result == AVERROR_EOF;

    /* After an error, this demuxer searches for the next cluster and leaves out what is between. */
    if (*demuxer->log.first_error.text && strstr(demuxer->format->iformat->name, "matroska"))
        result = AVERROR_INVALIDDATA;
    else if (ended || result == AVERROR(EAGAIN))
        result = 0;
    if (check_call(demuxer, result, "found damage") < 0)
        return -1;
    return ended ? finish(demuxer) : 1;
}

int demuxer_read(struct demuxer *demuxer, AVPacket *packet)
{
    for (;; ffmpeg.av_packet_unref(packet)) {
        int status = read_any(demuxer, packet);

        if (status <= 0)
            return status;
        if (packet->size > 0 && (unsigned)packet->stream_index < demuxer->stream_count &&
            demuxer->format->streams[packet->stream_index]->discard != AVDISCARD_ALL)
            return shift_times(demuxer, packet) < 0 ? -1 : 1;
    }
}

int demuxer_seek(struct demuxer *demuxer, const AVStream *stream, int64_t timestamp)
{
    int result =
        ffmpeg.av_seek_frame(demuxer->format, stream->index, timestamp, AVSEEK_FLAG_BACKWARD);

    return check_call(demuxer, result, "cannot seek");
}

void demuxer_close(struct demuxer *demuxer)
{
    if (!demuxer)
        return;
    if (demuxer->format)
        ffmpeg.avformat_close_input(&demuxer->format);
    if (demuxer->io) {
        ffmpeg.av_free(demuxer->io->buffer);
        ffmpeg.avio_context_free(&demuxer->io);
    }
    input_close(demuxer->copy);
    free(demuxer->next_dts);
    free(demuxer);
}
