/* Compressed video, decoded by ffmpeg: bare frames through a pipe, and their times from its log. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/cpu.h"
#include "format/video/container.h"
#include "format/video/feeder.h"
#include "format/video/ffmpeg.h"
#include "format/video/showinfo.h"

/* Frames are read here, not by the caller, so that the death of ffmpeg in the middle of one is
 * reported as that. This much at a time stays in the level 2 cache. */
#define STEP (256 * KIB)

/* ffmpeg advises against more. */
#define MAX_THREADS 16

struct reader {
    struct source source;
    struct ffmpeg ffmpeg;
    struct feeder feeder;
    struct input *pixels;
    struct showinfo info;
    struct image first;
    bool resized; /* a frame has been resized, and a warning printed */
    bool converted;
    uint64_t frames;
    uint64_t unread; /* of the current one */
    struct buffer step;
};

/* Reads the log until it has described `frames` frames, or has no more. */
static int follow_log(struct reader *reader, uint64_t frames)
{
    const char *first_error = reader->ffmpeg.first_error.text;

    for (const char *line = ""; line && reader->info.frames < frames;) {
        if (ffmpeg_log_line(&reader->ffmpeg, &line) < 0 ||
            (line && showinfo_take(&reader->info, line) < 0))
            return -1;
        if (reader->info.damaged)
            return fail("found a damaged frame%s%s", *first_error ? ": " : "", first_error);
    }
    return 0;
}

static int fail_frame_count(const struct reader *reader)
{
    return fail("ffmpeg described %" PRIu64 " frames, which is not what it gave",
                reader->info.frames);
}

/* ffmpeg reads a file by itself, so how far it has come is estimated from the frame's time. */
static int meter_progress(struct reader *reader, double share)
{
    struct input *input = reader->source.input;

    if (reader->feeder.running || !input->is_file || !(share > 0))
        return 0;

    uint64_t reached = share < 1 ? (uint64_t)(share * (double)input->end) : input->end;
    return reached > input->position ? input_skip(input, reached - input->position) : 0;
}

/* The end of the pixels alone proves nothing: a dead ffmpeg looks the same. */
static int check_end(struct reader *reader)
{
    const char *first_error = reader->ffmpeg.first_error.text;

    if (ffmpeg_wait(&reader->ffmpeg) < 0)
        return strstr(first_error, "matches no streams") ? fail("found no video in it") : -1;
    if (feeder_stop(&reader->feeder, true) < 0 || follow_log(reader, UINT64_MAX) < 0)
        return -1;
    if (reader->info.cut_off)
        return fail("cut off after %" PRIu64 " frames, expected more", reader->frames);
    if (reader->info.frames != reader->frames || reader->unread > 0)
        return fail_frame_count(reader);
    if (reader->frames == 0)
        return fail("found no frame that ffmpeg can decode%s%s", *first_error ? ": " : "",
                    first_error);
    if (*first_error)
        warning("%s: ffmpeg read it, but said: %s", reader->source.name, first_error);
    return meter_progress(reader, 1) < 0 ? -1 : input_check_unchanged(reader->source.input);
}

/* After its filters, ffmpeg gives every frame the size and the pixel format of the first. */
static void keep_first_layout(struct reader *reader, struct image *image)
{
    if (reader->frames == 0)
        reader->first = *image;

    const struct image *first = &reader->first;
    bool resized = image->width != first->width || image->height != first->height;
    bool converted = image->pixfmt != first->pixfmt || image->dtype != first->dtype;
    if (resized && !reader->resized)
        warning("%s: the size changes to %zux%zu at frame %" PRIu64 "; all are scaled to %zux%zu",
                reader->source.name, image->width, image->height, reader->frames, first->width,
                first->height);
    if (converted && !reader->converted)
        warning("%s: the pixels change to %s at frame %" PRIu64 "; all are converted to %s",
                reader->source.name, image->pixfmt->name, reader->frames, first->pixfmt->name);
    reader->resized |= resized;
    reader->converted |= converted;
    if (converted)
        *image = *first;
    image->width = first->width;
    image->height = first->height;
}

static int next(struct source *source, enum item *item)
{
    struct reader *reader = (struct reader *)source;
    struct showinfo *info = &reader->info;
    bool at_end = true;

    if (reader->ffmpeg.child.pid && input_at_end(reader->pixels, &at_end) < 0)
        return -1;
    *item = at_end ? ITEM_END : ITEM_RECORD;
    if (at_end)
        return reader->ffmpeg.child.pid ? check_end(reader) : 0;
    if (input_check_unchanged(source->input) < 0 || follow_log(reader, reader->frames + 1) < 0)
        return -1;
    if (info->frames != reader->frames + 1)
        return fail_frame_count(reader);
    if (reader->frames == 0 && info->other_matrix)
        warning("%s: its colour matrix is %s, not 601, 709 or 2020, so icolor's colours will be "
                "off",
                source->name, info->other_matrix);
    keep_first_layout(reader, &info->clip.image);
    reader->unread = image_size(&info->clip.image);

    struct ratio tick = info->has_time ? info->tick : (struct ratio){0, 0};
    if (tick.numerator && info->duration > 0 &&
        meter_progress(reader, (double)info->ticks * tick.numerator / tick.denominator /
                                   info->duration) < 0)
        return -1;
    return clip_to_record(&info->clip, (int64_t)reader->frames++, info->ticks, tick,
                          &source->record);
}

static int next_piece(struct source *source, struct piece *piece)
{
    struct reader *reader = (struct reader *)source;
    size_t size = size_min(reader->unread, STEP);

    if (buffer_prepare(&reader->step, size, 1) < 0)
        return -1;
    if (input_read(reader->pixels, reader->step.data, size) < 0)
        return reader->pixels->exhausted ? check_end(reader) : -1;
    reader->unread -= size;
    *piece = piece_of_memory(reader->step.data, size);
    return 0;
}

static void release(struct source *source)
{
    struct reader *reader = (struct reader *)source;

    ffmpeg_free(&reader->ffmpeg);
    feeder_stop(&reader->feeder, false);
    input_close(reader->pixels);
    buffer_free(&reader->step);
}

static int compose_command(struct reader *reader, const char *demuxer, bool is_file,
                           unsigned threads)
{
    struct ffmpeg *ffmpeg = &reader->ffmpeg;
    struct buffer formats = {0};
    int status = showinfo_list_formats(&formats);

    snprintf(reader->info.name, sizeof reader->info.name, "showinfo@%" PRIx64,
             (uint64_t)(clock_seconds() * NANOSECONDS));
    /* This stops at any packet that is marked corrupt. Where transport streams have been joined,
     * good packets are marked too, so there only the decoder's errors count. */
    if (strcmp(demuxer, "mpegts") != 0)
        ffmpeg_add(ffmpeg, "-xerror");
    /* One more than the cores, as ffmpeg would choose, since each often waits for another. */
    ffmpeg_add(ffmpeg, "-threads %" PRIu64 " -f %s",
               threads > 1 ? size_min(threads + 1, MAX_THREADS) : 1, demuxer);
    ffmpeg_add(ffmpeg, "-protocol_whitelist %s",
               is_file ? "file -i file:/dev/stdin" : "pipe -i pipe:0");
    /* Capital V passes over cover art. */
    ffmpeg_add(ffmpeg, "-map 0:V:0 -map_metadata -1 -map_chapters -1 -fps_mode passthrough");
    if (status == 0)
        ffmpeg_add(ffmpeg, "-vf format=%s,%s=checksum=0", (char *)formats.data, reader->info.name);
    ffmpeg_add(ffmpeg, "-threads 1 -f rawvideo -avioflags direct pipe:1");
    buffer_free(&formats);
    return status;
}

static int launch(struct reader *reader, int fd)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    reader->pixels = input_adopt(ends[0], reader->source.name);

    int status = reader->pixels ? ffmpeg_start(&reader->ffmpeg, "verbose", fd, ends[1]) : -1;
    close(ends[1]);
    return status;
}

static int start(struct reader *reader, unsigned threads)
{
    struct input *input = reader->source.input;
    uint64_t origin = input->position;
    bool is_whole_file = input->is_file && origin == 0;
    bool streams = false;
    const char *demuxer;

    if (container_identify(input, &demuxer) < 0 ||
        (!is_whole_file && container_can_stream(input, demuxer, &streams) < 0) ||
        compose_command(reader, demuxer, !streams, threads) < 0)
        return -1;

    int fd = is_whole_file ? input->fd
             : streams     ? feeder_start(&reader->feeder, input)
                           : feeder_spill(input);
    if (fd < 0)
        return -1;

    int status = streams ? 0
                         : container_check_length(
                               fd, is_whole_file ? input->end : input->position - origin, demuxer);
    if (status == 0)
        status = launch(reader, fd);
    if (!is_whole_file)
        close(fd);
    return status;
}

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    static const struct source_ops ops = {next, next_piece, release};
    struct reader *reader = source_new(&ops, sizeof *reader, input, NULL);

    if (!reader)
        return NULL;
    if (start(reader, options->threads) < 0) {
        source_free(&reader->source);
        return NULL;
    }
    return &reader->source;
}

const struct format format_video = {
    .name = "video",
    .is_video = true,
    .sniff = container_sniff,
    .reader = new_reader,
};
