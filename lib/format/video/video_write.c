/* Compressed video, encoded by ffmpeg. It gets frames as IVF, the plainest container with times. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "format/video/clip.h"
#include "format/video/ffmpeg.h"

struct muxer {
    const char *name;
    const char *for_file; /* options, if it can go back to fill in what it learns at the end */
    const char *for_pipe;
    const char *encoder; /* options, unless a codec is asked for */
    bool has_palette;
};

struct writer {
    struct sink sink;
    const struct muxer *muxer;
    const struct write_options *options;
    struct clip clip;
    struct ffmpeg ffmpeg;
    struct output frames; /* to ffmpeg; its descriptor is -1 when closed */

    int64_t next_tick;
    bool has_time;
    bool warned_of_delay;
    int64_t last_time;
    double tick_at_zero; /* of the times */
    struct tags last_tags;
};

/* ffmpeg's names. */
static const char *const matrix_names[] = {NULL, "bt601", "bt709", "bt2020"};
static const char *const colorspace_names[] = {NULL, "smpte170m", "bt709", "bt2020nc"};
static const char *const siting_names[] = {NULL, "center", "left", "topleft"};

/* Encoders, by a part of their names. */
static const char *const rgb_codecs[] = {"libx264rgb", "png", "qtrle", NULL};
static const char *const lossless_codecs[] = {"ffv1",     "ffvhuff", "huffyuv",
                                              "rawvideo", "utvideo", NULL};
static const char *const codecs_that_state_colors[] = {"264", "265", "hevc", "vp9", "av1", NULL};
static const char *const codecs_of_601[] = {"mjpeg", "vp8", "libvpx", NULL};

static bool is_among(const char *codec, const char *const *parts)
{
    while (codec && *parts && !strstr(codec, *parts))
        parts++;
    return codec && *parts;
}

static bool is_always_601(const char *codec)
{
    return is_among(codec, codecs_of_601) && !is_among(codec, codecs_that_state_colors);
}

/* What a reader takes the matrix to be if the file does not say. */
static enum color_matrix assumed_matrix(const char *codec, size_t height)
{
    return is_always_601(codec) ? MATRIX_601 : image_matrix(&(struct image){.height = height});
}

static uint32_t fourcc(const char *three, unsigned last)
{
    return (uint32_t)three[0] | (uint32_t)three[1] << 8 | (uint32_t)three[2] << 16 | last << 24;
}

/* The code by which ffmpeg knows a layout of bare pixels, or 0. */
static uint32_t layout_code(const struct image *image)
{
    const struct pixfmt *pixfmt = image->pixfmt;
    unsigned depth = image_depth(image);

    if (pixfmt->planes == 2)
        return fourcc("NV1", '2');
    if (pixfmt->planes == 3 && depth == 8)
        return pixfmt->shift_y   ? fourcc("I42", '0')
               : pixfmt->shift_x ? fourcc("Y42", 'B')
                                 : fourcc("444", 'P');
    if (pixfmt->planes == 3)
        return fourcc(pixfmt->shift_y ? "Y3\13" : pixfmt->shift_x ? "Y3\12" : "Y3", depth);
    if (pixfmt->channels == 1)
        return depth == 8 ? fourcc("Y80", '0') : fourcc("Y1", depth);
    if (pixfmt->channels == 2)
        return depth == 8 ? fourcc("Y2", depth) : 0;
    if (pixfmt->channels == 3 || depth == 8)
        return fourcc(pixfmt->is_bgr ? "BGR" : "RGB", pixfmt->has_alpha ? 'A' : 3 * depth);
    return fourcc(pixfmt->is_bgr ? "BRA" : "RBA", 4 * depth);
}

/* The image as the encoder gets it. Players want YUV, and H.264 wants whole chroma samples. */
static struct image encoded_image(const struct writer *writer)
{
    struct image image = writer->clip.image;
    const struct pixfmt *given = image.pixfmt;
    bool is_packed = given->planes == 1;
    unsigned shift_x = is_packed ? 1 : given->shift_x;
    unsigned shift_y = is_packed ? 1 : given->shift_y;
    unsigned depth = image.dtype == DTYPE_U8 ? 8 : is_packed ? 10 : given->depth;
    const char *codec = writer->options->codec;

    /* RGB that is labelled with a matrix would be decoded as YUV. */
    if (is_among(codec, rgb_codecs) && !is_packed)
        return (struct image){given, image.dtype, image.width, image.height};
    if (is_among(codec, rgb_codecs) || is_among(codec, lossless_codecs) ||
        writer->muxer->has_palette)
        return image;
    if ((image.width & shift_x) || (image.height & shift_y))
        shift_x = shift_y = 0;
    image.pixfmt = pixfmt_planar(shift_x, shift_y, depth);
    if (is_packed) {
        image.matrix = assumed_matrix(codec, image.height);
        image.range = RANGE_LIMITED;
        image.siting = SITING_UNTAGGED;
    }
    return image;
}

/* Older encoders have no place for matrix and range, and of the containers only Matroska has. */
static void warn_of_lost_colors(const struct writer *writer, const struct image *image)
{
    const char *codec = writer->options->codec;
    enum color_matrix assumed = assumed_matrix(codec, image->height);

    if (!codec || image->pixfmt->planes == 1 || writer->muxer->has_palette ||
        is_among(codec, rgb_codecs) || is_among(codec, codecs_that_state_colors) ||
        (strcmp(writer->muxer->name, "matroska") == 0 && !is_always_601(codec)))
        return;
    /* JPEG has the full range, to which ffmpeg converts. */
    if (image_matrix(image) != assumed || (image->range == RANGE_FULL && !strstr(codec, "mjpeg")))
        warning("%s: %s in %s may lose the frames' matrix or range, and so show other colours: "
                "use icolor --pixfmt %s --matrix %s --range limited first",
                writer->sink.output->name, codec, writer->muxer->name, image->pixfmt->name,
                matrix_names[assumed] + strlen("bt"));
}

static const char *range_name(const struct image *image)
{
    bool is_packed = image->pixfmt->planes == 1;

    return image->range == RANGE_FULL || (is_packed && image->range != RANGE_LIMITED) ? "pc" : "tv";
}

/* The scale filter is told all about both sides, or it would guess. Often it has nothing to do. */
static void add_filters(struct writer *writer, const struct image *to)
{
    const struct image *from = &writer->clip.image;
    struct ratio aspect = writer->clip.aspect;
    bool has_palette = writer->muxer->has_palette;
    bool converts = to->pixfmt != from->pixfmt;

    ffmpeg_add(&writer->ffmpeg,
               "-vf scale=in_range=%s:out_range=%s:in_color_matrix=%s:out_color_matrix=%s:"
               "flags=bicubic+accurate_rnd+full_chroma_int%s%s,setsar=%d/%d:max=65535%s",
               range_name(from), has_palette ? "pc" : range_name(to),
               matrix_names[image_matrix(from)], matrix_names[image_matrix(to)],
               converts ? ",format=" : "", converts ? to->pixfmt->name : "", aspect.numerator,
               aspect.numerator ? aspect.denominator : 1,
               has_palette ? ",format=bgra,split[a][b];[a]palettegen=stats_mode=single[p];"
                             "[b][p]paletteuse=new=1"
                           : "");
    if (has_palette)
        return;
    if (to->range)
        ffmpeg_add(&writer->ffmpeg, "-color_range %s", range_name(to));
    if (to->matrix && to->pixfmt->planes > 1)
        ffmpeg_add(&writer->ffmpeg, "-colorspace %s", colorspace_names[to->matrix]);
    if (to->siting && to->pixfmt->shift_x)
        ffmpeg_add(&writer->ffmpeg, "-chroma_sample_location %s", siting_names[to->siting]);
}

static void compose_command(struct writer *writer)
{
    const struct write_options *options = writer->options;
    const struct muxer *muxer = writer->muxer;
    struct ffmpeg *ffmpeg = &writer->ffmpeg;
    struct image encoded = encoded_image(writer);

    warn_of_lost_colors(writer, &encoded);
    ffmpeg_add(ffmpeg, "-xerror -probesize 32 -fpsprobesize 0 -f ivf -c:v rawvideo -threads 1");
    ffmpeg_add(ffmpeg, "-protocol_whitelist pipe -i pipe:0");
    add_filters(writer, &encoded);
    ffmpeg_add(ffmpeg, "-fps_mode passthrough -enc_time_base %d:%d", writer->clip.rate.denominator,
               writer->clip.rate.numerator);
    if (options->codec)
        ffmpeg_add(ffmpeg, "-c:v %s", options->codec);
    else
        ffmpeg_add(ffmpeg, "%s", muxer->encoder);
    if (options->has_crf)
        ffmpeg_add(ffmpeg, "-crf %g", options->crf);
    if (options->threads == 1)
        ffmpeg_add(ffmpeg, "-threads 1");
    /* ffmpeg overwrites a file that it opens by name from its first byte, so only our own temporary
     * file is given that way. */
    if (writer->sink.output->hidden)
        ffmpeg_add(ffmpeg, "-f %s %s -y file:/dev/stdout", muxer->name, muxer->for_file);
    else
        ffmpeg_add(ffmpeg, "-f %s %s pipe:1", muxer->name, muxer->for_pipe);
}

static int launch(struct writer *writer)
{
    const struct clip *clip = &writer->clip;
    const uint32_t header[8] = {
        fourcc("DKI", 'F'),
        sizeof header << 16,
        layout_code(&clip->image),
        (uint32_t)(clip->image.width | clip->image.height << 16),
        (uint32_t)clip->rate.numerator,
        (uint32_t)clip->rate.denominator,
    };
    int ends[2];

    if (layout_code(&clip->image) == 0)
        return fail("found 16-bit grey with alpha, which video does not hold: use icolor");
    if (size_max(clip->image.width, clip->image.height) > UINT16_MAX ||
        image_size(&clip->image) > INT32_MAX)
        return fail("found frames of %zux%zu, which is more than ffmpeg takes", clip->image.width,
                    clip->image.height);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot make a pipe");
    output_init(&writer->frames, ends[1], writer->sink.output->name);
    compose_command(writer);

    int status = ffmpeg_start(&writer->ffmpeg, "error", ends[0], writer->sink.output->fd);
    close(ends[0]);
    if (status < 0)
        return fail_at("%s", writer->sink.output->name);
    return output_write(&writer->frames, header, sizeof header);
}

/* ffmpeg may exit with status 0 although it could not write. */
static int await_ffmpeg(struct writer *writer)
{
    struct ffmpeg *ffmpeg = &writer->ffmpeg;

    close(writer->frames.fd);
    writer->frames.fd = -1;
    if (ffmpeg_wait(ffmpeg) == 0 && ffmpeg_require_silence(ffmpeg) == 0)
        return 0;
    if (strstr(ffmpeg->first_error.text, "Broken pipe"))
        error_last()->kind = ERROR_CLOSED_PIPE;
    return fail_at("%s", writer->sink.output->name);
}

/* If ffmpeg has stopped reading, reports its error. */
static int explain(struct writer *writer, int status)
{
    if (status == 0 || error_last()->kind != ERROR_CLOSED_PIPE)
        return status;
    if (await_ffmpeg(writer) == 0)
        error_set(ERROR_DATA, "ffmpeg ended before it had all the frames");
    return fail_at("%s", writer->sink.output->name);
}

/* A frame keeps its time to the nearest period, so gaps stay gaps. One from another source, or that
 * has no time or goes back in it, just follows the one before. */
static int take_tick(struct writer *writer, const struct tags *tags, int64_t *tick)
{
    const struct ratio rate = writer->clip.rate;
    int64_t time = 0;
    bool has_time = !writer->options->rate.numerator && tags_integers(tags, "time", &time, 1);
    double periods = (double)time / NANOSECONDS * rate.numerator / rate.denominator;

    if (!has_time || !writer->has_time || time <= writer->last_time ||
        !tags_agree(tags, &writer->last_tags, "source"))
        writer->tick_at_zero = (double)writer->next_tick - periods;
    *tick = (int64_t)fmax(fmin(round(writer->tick_at_zero + periods), 0x1p53), 0);
    if (writer->next_tick - *tick > 1 && !writer->warned_of_delay) {
        warning("%s: the frames at %.3f s come faster than their rate of %g a second, so they are "
                "shown late: --fps spaces all evenly",
                writer->sink.output->name, (double)time / NANOSECONDS,
                (double)rate.numerator / rate.denominator);
        writer->warned_of_delay = true;
    }
    *tick = *tick > writer->next_tick ? *tick : writer->next_tick;
    writer->next_tick = *tick + 1;
    writer->has_time = has_time;
    writer->last_time = time;
    return tags_adopt(&writer->last_tags, tags, "source");
}

static int begin(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;
    int64_t tick;

    if (clip_accept(&writer->clip, &sink->record, writer->options) < 0 ||
        (writer->next_tick == 0 && launch(writer) < 0) ||
        take_tick(writer, &sink->record.tags, &tick) < 0)
        return -1;

    const uint32_t header[] = {(uint32_t)image_size(&writer->clip.image), (uint32_t)tick,
                               (uint32_t)(tick >> 32)};
    return explain(writer, output_write(&writer->frames, header, sizeof header));
}

static int put(struct sink *sink, const struct piece *piece)
{
    struct writer *writer = (struct writer *)sink;

    return explain(writer, output_piece(&writer->frames, piece));
}

static int end(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    return explain(writer, output_flush(&writer->frames));
}

static int finish(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    return clip_require_frames(&writer->clip) < 0 ? -1 : await_ffmpeg(writer);
}

static void release(struct sink *sink)
{
    struct writer *writer = (struct writer *)sink;

    /* First, or ffmpeg would take the end of its input for success and complete the video. */
    ffmpeg_free(&writer->ffmpeg);
    if (writer->frames.fd >= 0)
        close(writer->frames.fd);
    output_free(&writer->frames);
    tags_free(&writer->last_tags);
}

static struct sink *new_writer(const struct format *format, struct output *output,
                               const struct write_options *options)
{
    static const struct sink_ops ops = {
        .begin = begin,
        .put = put,
        .end = end,
        .finish = finish,
        .release = release,
        .takes_input = true,
    };
    struct writer *writer = sink_new(&ops, sizeof *writer, output);

    if (!writer)
        return NULL;
    writer->muxer = format->muxer;
    writer->options = options;
    writer->frames.fd = -1;
    return &writer->sink;
}

#define INDEX_FIRST "-movflags +faststart"
#define FRAGMENTS "-movflags frag_keyframe+delay_moov"

/* These are all read as format_video. */
#define WRITTEN_BY_FFMPEG(format_name, ...)                                                    \
    {                                                                                          \
        .name = format_name, .settings = SETTING_RATE | SETTING_ENCODER, .writer = new_writer, \
        .muxer = &(const struct muxer){__VA_ARGS__},                                           \
    }

const struct format format_mp4 = WRITTEN_BY_FFMPEG("mp4", "mp4", INDEX_FIRST, FRAGMENTS, "");
const struct format format_mov = WRITTEN_BY_FFMPEG("mov", "mov", INDEX_FIRST, FRAGMENTS, "");
const struct format format_mkv = WRITTEN_BY_FFMPEG("mkv", "matroska", "", "", "");
const struct format format_webm = WRITTEN_BY_FFMPEG("webm", "webm", "", "", "-row-mt 1");
const struct format format_avi = WRITTEN_BY_FFMPEG("avi", "avi", "", "", "-c:v h264 -bf 0");
const struct format format_gif = WRITTEN_BY_FFMPEG("gif", "gif", "", "", "", .has_palette = true);
