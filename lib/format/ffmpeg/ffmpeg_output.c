#include "format/ffmpeg/ffmpeg_output.h"

#include <errno.h>

#include "base/io.h"

#define BUFFER_SIZE (256 * KIB)

#if LIBAVFORMAT_VERSION_MAJOR < 61
typedef uint8_t written_byte;
#else
typedef const uint8_t written_byte;
#endif

static int report(struct ffmpeg_output *file, int status, size_t size)
{
    file->failed |= status < 0;
    return status < 0 ? AVERROR(EIO) : (int)size;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is FFmpeg's. */
static int write_bytes(void *opaque, written_byte *data, int count)
{
    struct ffmpeg_output *file = opaque;
    struct output *output = file->output;
    size_t size = (size_t)count;
    int status = file->failed ? -1 : 0;

    /* Making room for an index that is longer than the data starts past the end. */
    if (status == 0 && file->write_position > output->size)
        status = output_zeros(output, file->write_position - output->size);

    size_t patched = size_min(size, output->size - file->write_position);
    if (status == 0 && patched > 0)
        status = output_patch(output, file->write_position, data, patched);
    if (status == 0)
        status = output_write(output, data + patched, size - patched);
    file->write_position += size;
    return report(file, status, size);
}

static int read_bytes(void *opaque, uint8_t *data, int count)
{
    struct ffmpeg_output *file = opaque;
    struct output *output = file->output;

    if (file->read_position >= output->size)
        return AVERROR_EOF;

    size_t size = size_min((size_t)count, output->size - file->read_position);
    int status = output_flush(output);
    if (status == 0)
        status = io_read_at(output->fd, data, size, output->origin + file->read_position);
    file->read_position += size;
    return report(file, status, size);
}

static int64_t seek(const struct output *output, uint64_t *position, int64_t offset, int whence)
{
    if (whence == AVSEEK_SIZE)
        return (int64_t)output->size;
    if (whence != SEEK_SET || offset < 0)
        return AVERROR(EINVAL);
    *position = (uint64_t)offset;
    return offset;
}

static int64_t seek_writing(void *opaque, int64_t offset, int whence)
{
    struct ffmpeg_output *file = opaque;

    return seek(file->output, &file->write_position, offset, whence);
}

static int64_t seek_reading(void *opaque, int64_t offset, int whence)
{
    struct ffmpeg_output *file = opaque;

    return seek(file->output, &file->read_position, offset, whence);
}

static AVIOContext *new_io(struct ffmpeg_output *file, bool writes)
{
    unsigned char *buffer = ffmpeg.av_malloc(BUFFER_SIZE);
    AVIOContext *io = NULL;

    if (buffer && writes)
        io = ffmpeg.avio_alloc_context(buffer, BUFFER_SIZE, 1, file, NULL, write_bytes,
                                       ffmpeg_output_can_seek(file) ? seek_writing : NULL);
    else if (buffer)
        io =
            ffmpeg.avio_alloc_context(buffer, BUFFER_SIZE, 0, file, read_bytes, NULL, seek_reading);
    if (!io)
        ffmpeg.av_free(buffer);
    return io;
}

static int free_io(AVFormatContext *context, AVIOContext *io)
{
    (void)context;
    if (io)
        ffmpeg.av_freep(&io->buffer);
    ffmpeg.avio_context_free(&io);
    return 0;
}

/* To put the index of MP4 first, the muxer opens its own output for reading. Whatever the name,
 * that is all it gets. */
static int open_for_reading(AVFormatContext *context, AVIOContext **io, const char *name, int flags,
                            AVDictionary **options)
{
    struct ffmpeg_output *file = context->opaque;

    (void)name;
    (void)options;
    if (flags != AVIO_FLAG_READ)
        return AVERROR(EPERM);
    file->read_position = 0;
    *io = new_io(file, false);
    return *io ? 0 : AVERROR(ENOMEM);
}

static int check(struct ffmpeg_output *file, int result, const char *action)
{
    if (file->failed || ffmpeg_check_logged(result, &file->log, action) < 0)
        return fail_at("%s", file->output->name);
    return 0;
}

int ffmpeg_output_open(struct ffmpeg_output *file, const struct muxer *muxer, struct output *output)
{
    *file = (struct ffmpeg_output){.muxer = muxer, .output = output};
    if (ffmpeg.avformat_alloc_output_context2(&file->context, NULL, muxer->name, "") < 0)
        return fail("this FFmpeg cannot write %s", muxer->name);

    AVFormatContext *context = file->context;
    context->opaque = file;
    context->io_open = open_for_reading;
    context->io_close2 = free_io;
    /* Without this, Matroska gets random identifiers, and equal jobs would give unequal files. */
    context->flags |= AVFMT_FLAG_CUSTOM_IO | AVFMT_FLAG_BITEXACT;
    /* The packets come nearly in order, and a stream that pauses must not hold up the others. */
    context->max_interleave_delta = AV_TIME_BASE;
    context->pb = new_io(file, true);
    return context->pb ? 0 : fail_memory();
}

bool ffmpeg_output_can_seek(const struct ffmpeg_output *file)
{
    /* Only our own temporary file is open for reading too. */
    return file->muxer->is_quicktime ? file->output->hidden : file->output->patchable;
}

AVStream *ffmpeg_output_add_stream(struct ffmpeg_output *file)
{
    AVStream *stream = ffmpeg.avformat_new_stream(file->context, NULL);

    if (!stream)
        error_set_memory();
    return stream;
}

int ffmpeg_output_write_header(struct ffmpeg_output *file)
{
    const char *flags = ffmpeg_output_can_seek(file) ? "+faststart" : "+frag_keyframe+delay_moov";

    if (file->muxer->is_quicktime &&
        check(file, ffmpeg.av_opt_set(file->context->priv_data, "movflags", flags, 0),
              "cannot set up the container") < 0)
        return -1;
    file->has_header = true;

    /* Of some pixels that they cannot label, muxers only log that the file will be unreadable. */
    int result = ffmpeg.avformat_write_header(file->context, NULL);
    return check(file, *file->log.first_error.text ? AVERROR(EINVAL) : result,
                 "cannot write the header");
}

int ffmpeg_output_write(struct ffmpeg_output *file, const AVStream *stream, AVPacket *packet)
{
    packet->stream_index = stream->index;
    return check(file, ffmpeg.av_interleaved_write_frame(file->context, packet),
                 "cannot write a packet");
}

int ffmpeg_output_publish(struct ffmpeg_output *file)
{
    if (file->output->hidden)
        return 0;
    ffmpeg.avio_flush(file->context->pb);
    return file->failed ? -1 : output_publish(file->output);
}

int ffmpeg_output_finish(struct ffmpeg_output *file)
{
    int result = ffmpeg.av_write_trailer(file->context);

    ffmpeg.avio_flush(file->context->pb);
    return check(file, result, "cannot complete the file");
}

void ffmpeg_output_free(struct ffmpeg_output *file)
{
    if (!file->context)
        return;

    AVIOContext *io = file->context->pb;
    /* An output that is abandoned gets no more bytes. */
    file->failed = true;
    ffmpeg.avformat_free_context(file->context);
    free_io(NULL, io);
    file->context = NULL;
}
