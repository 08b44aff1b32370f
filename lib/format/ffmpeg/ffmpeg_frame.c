#include "format/ffmpeg/ffmpeg_frame.h"

#include "format/ffmpeg/ffmpeg_matrix.h"
#include "format/ffmpeg/ffmpeg_properties.h"
#include "format/video/clip.h"

static void warn_of_matrix(const struct frame_converter *converter, const AVFrame *frame)
{
    enum AVColorSpace matrix = frame->colorspace;
    const char *name = ffmpeg.av_color_space_name(matrix);
    const struct pixfmt *pixfmt = converter->pixels.stored.pixfmt;
    bool is_stated = name && matrix != AVCOL_SPC_UNSPECIFIED && matrix != AVCOL_SPC_RGB &&
                     matrix != AVCOL_SPC_RESERVED;

    if (!is_stated || (pixfmt->planes == 1 && pixfmt->channels < 3))
        return;
    if (matrix_tag(matrix, frame->color_primaries) == MATRIX_UNTAGGED ||
        (matrix == AVCOL_SPC_YCGCO && pixfmt->planes == 1))
        warning("%s: its colour matrix is %s, which cannot be converted, so colours will be off",
                converter->name, name);
    else if (matrix_needs_conversion(matrix) && pixfmt->planes > 1)
        warning("%s: its colour matrix is %s; the frames are converted to 709", converter->name,
                name);
}

static int configure(struct frame_converter *converter, const AVFrame *first)
{
    bool is_exact;
    struct orientation orientation =
        properties_orientation(first, converter->decoder->packets.stream, &is_exact);

    if (pixel_reader_configure(&converter->pixels, first, orientation) < 0)
        return -1;
    if (!is_exact)
        warning("%s: it is to be shown at an angle; the frames get the nearest quarter turn",
                converter->name);
    warn_of_matrix(converter, first);
    return 0;
}

int frame_converter_accept(struct frame_converter *converter, AVFrame *frame)
{
    const AVStream *stream = converter->decoder->packets.stream;

    if (properties_complete(frame, stream) < 0 ||
        (!converter->pixels.stored.pixfmt && configure(converter, frame) < 0))
        return -1;
    return properties_update_lasting(frame, stream, &converter->lasting);
}

static void warn_of_changes(struct frame_converter *converter, const struct timed_frame *timed)
{
    const struct image *stored = &converter->pixels.stored;
    const AVFrame *frame = timed->frame;

    if (!converter->was_resized &&
        ((size_t)frame->width != stored->width || (size_t)frame->height != stored->height)) {
        converter->was_resized = true;
        warning("%s: the size changes to %dx%d at frame %" PRId64 "; all are scaled to %zux%zu",
                converter->name, frame->width, frame->height, timed->number, stored->width,
                stored->height);
    }
    if (!converter->was_converted && pixel_reader_changes_format(&converter->pixels, frame)) {
        converter->was_converted = true;
        warning("%s: the pixels change to %s at frame %" PRId64 "; all are converted to %s",
                converter->name, ffmpeg.av_get_pix_fmt_name(frame->format), timed->number,
                stored->pixfmt->name);
    }
}

static struct ratio reduced(int64_t numerator, int64_t denominator)
{
    struct ratio ratio = {0, 0};

    if (numerator > 0 && denominator > 0)
        ffmpeg.av_reduce(&ratio.numerator, &ratio.denominator, numerator, denominator, INT32_MAX);
    return ratio.numerator > 0 && ratio.denominator > 0 ? ratio : (struct ratio){0, 0};
}

/* Of the pixels that are read, so that a frame that has been scaled or turned keeps its shape. */
static struct ratio pixel_aspect(const struct frame_converter *converter, AVFrame *frame)
{
    const struct packet_queue *packets = &converter->decoder->packets;
    const struct image *stored = &converter->pixels.stored;
    AVRational stated =
        ffmpeg.av_guess_sample_aspect_ratio(packets->demuxer->format, packets->stream, frame);
    struct ratio scale = reduced((int64_t)frame->width * (int64_t)stored->height,
                                 (int64_t)frame->height * (int64_t)stored->width);
    int64_t width = (int64_t)stated.num * scale.numerator;
    int64_t height = (int64_t)stated.den * scale.denominator;

    return converter->pixels.orientation.transposes ? reduced(height, width)
                                                    : reduced(width, height);
}

int frame_converter_begin(struct frame_converter *converter, const struct timed_frame *timed,
                          int64_t end, struct record *record)
{
    const struct video_decoder *decoder = converter->decoder;
    struct clip clip = {
        .rate = reduced(decoder->rate.num, decoder->rate.den),
        .aspect = pixel_aspect(converter, timed->frame),
    };

    warn_of_changes(converter, timed);
    if (tags_copy(&record->tags, &converter->lasting) < 0 ||
        pixel_reader_begin(&converter->pixels, timed->frame, &clip.image) < 0 ||
        clip_to_record(&clip, timed->number, timed->time, (struct ratio){1, NANOSECONDS}, record) <
            0 ||
        tags_set_integer(&record->tags, "duration", end - timed->time) < 0)
        return -1;
    return properties_tag(timed->frame, decoder->packets.stream, converter->pixels.orientation,
                          &record->tags);
}

void frame_converter_free(struct frame_converter *converter)
{
    pixel_reader_free(&converter->pixels);
    tags_free(&converter->lasting);
}
