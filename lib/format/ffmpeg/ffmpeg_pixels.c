#include "format/ffmpeg/ffmpeg_pixels.h"

#include <string.h>

#include "format/ffmpeg/ffmpeg_matrix.h"
#include "kernels/image/orient.h"

/* Rows that must be copied go out this many bytes at a time, which stay in the level 2 cache. */
#define BAND_SIZE (256 * KIB)

enum {
    SCALER_UNIT = 1 << 16, /* of contrast and saturation */
    CHROMA_CENTER = 128,   /* in 256ths of a luma sample */
};

/* The least depth of tsr(5) that holds so many bits. */
static unsigned depth_for(int bits)
{
    return bits <= 9 ? (unsigned)size_max(8, (size_t)bits)
                     : (unsigned)size_min(16, size_round_up((size_t)bits, 2));
}

static bool has_alpha(const AVFrame *frame, const AVPixFmtDescriptor *format)
{
    if (!(format->flags & AV_PIX_FMT_FLAG_PAL))
        return format->flags & AV_PIX_FMT_FLAG_ALPHA;
    for (size_t i = 0; i < AVPALETTE_COUNT; i++) {
        if (frame->data[1][4 * i + 3] != UINT8_MAX)
            return true;
    }
    return false;
}

static bool is_yuv(const AVPixFmtDescriptor *format)
{
    return format->nb_components >= 3 && strncmp(format->name, "xyz", 3) != 0 &&
           !(format->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_BAYER));
}

/* YUV with alpha becomes RGBA, and 4:2:2 that is to be transposed becomes 4:4:4. */
static struct image closest_layout(const AVFrame *frame, bool transposes)
{
    const AVPixFmtDescriptor *format = ffmpeg.av_pix_fmt_desc_get(frame->format);
    bool is_bayer = format->flags & AV_PIX_FMT_FLAG_BAYER;
    unsigned depth = depth_for(format->comp[0].depth * (is_bayer ? 4 : 1));
    bool is_gray = format->nb_components <= 2 && !(format->flags & AV_PIX_FMT_FLAG_PAL);
    bool alpha = has_alpha(frame, format);
    struct image image = {pixfmt_packed((is_gray ? 1U : 3U) + alpha),
                          depth > 8 ? DTYPE_U16 : DTYPE_U8, (size_t)frame->width,
                          (size_t)frame->height};
    char name[16];

    if (is_yuv(format) && !alpha) {
        bool shift_x = format->log2_chroma_w > 0 && (format->log2_chroma_h > 0 || !transposes);

        image.pixfmt = pixfmt_planar(shift_x, shift_x && format->log2_chroma_h > 0, depth);
    } else if (is_gray && !alpha && depth > 8 && depth < 16) {
        snprintf(name, sizeof name, "gray%u", depth);
        image.pixfmt = pixfmt_named(name);
    }
    return image;
}

enum AVPixelFormat pixel_format_of(const struct image *image)
{
    static const enum AVPixelFormat packed[][2] = {
        {AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16LE},
        {AV_PIX_FMT_YA8, AV_PIX_FMT_YA16LE},
        {AV_PIX_FMT_RGB24, AV_PIX_FMT_RGB48LE},
        {AV_PIX_FMT_RGBA, AV_PIX_FMT_RGBA64LE},
    };

    if (image->pixfmt->depth > 0)
        return ffmpeg.av_get_pix_fmt(image->pixfmt->name);
    return packed[image->pixfmt->channels - 1][image->dtype == DTYPE_U16];
}

/* The formats of JPEG differ from these only in their range, which the frame states too. */
static enum AVPixelFormat plain_format(const AVFrame *frame)
{
    switch (frame->format) {
    case AV_PIX_FMT_YUVJ420P:
        return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P:
        return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ444P:
        return AV_PIX_FMT_YUV444P;
    default:
        return frame->format;
    }
}

int pixel_reader_configure(struct pixel_reader *reader, const AVFrame *first,
                           struct orientation orientation)
{
    reader->stored = closest_layout(first, orientation.transposes);
    reader->format = pixel_format_of(&reader->stored);
    reader->orientation = orientation;
    reader->first_matrix = first->colorspace;
    reader->first_range = first->color_range;
    reader->converted = ffmpeg.av_frame_alloc();
    return reader->converted ? 0 : fail_memory();
}

bool pixel_reader_changes_format(const struct pixel_reader *reader, const AVFrame *frame)
{
    struct image layout = closest_layout(frame, reader->orientation.transposes);

    return layout.pixfmt != reader->stored.pixfmt || layout.dtype != reader->stored.dtype;
}

static size_t pixel_size(const struct image *image)
{
    return image->pixfmt->channels * dtype_size(image->dtype);
}

static bool is_turned(struct orientation orientation)
{
    return orientation.from_right || orientation.from_bottom || orientation.transposes;
}

static bool needs_scaler(const struct pixel_reader *reader, const AVFrame *frame)
{
    const struct image *stored = &reader->stored;

    return plain_format(frame) != reader->format || (size_t)frame->width != stored->width ||
           (size_t)frame->height != stored->height ||
           (stored->pixfmt->planes > 1 && matrix_needs_conversion(frame->colorspace)) ||
           (is_turned(reader->orientation) && frame->linesize[0] % (int)pixel_size(stored) != 0);
}

/* Whether the first sample of chroma lies on the first column, and on the first row, of luma. */
static bool is_left(enum AVChromaLocation location)
{
    return location == AVCHROMA_LOC_LEFT || location == AVCHROMA_LOC_TOPLEFT ||
           location == AVCHROMA_LOC_BOTTOMLEFT;
}

static bool is_top(enum AVChromaLocation location)
{
    return location == AVCHROMA_LOC_TOP || location == AVCHROMA_LOC_TOPLEFT;
}

/* The matrix and range of the pixels that are read. */
static enum AVColorSpace output_matrix(const struct pixel_reader *reader, const AVFrame *frame)
{
    return is_yuv(ffmpeg.av_pix_fmt_desc_get(frame->format)) ? frame->colorspace
                                                             : reader->first_matrix;
}

static enum AVColorRange output_range(const struct pixel_reader *reader, const AVFrame *frame)
{
    return pixel_reader_changes_format(reader, frame) ? reader->first_range : frame->color_range;
}

static int set_scaler_colors(const struct pixel_reader *reader, const AVFrame *frame)
{
    enum AVColorSpace matrix = output_matrix(reader, frame);
    struct image untagged = {.height = (size_t)frame->height};

    if (matrix == AVCOL_SPC_UNSPECIFIED || matrix == AVCOL_SPC_RGB)
        matrix = image_matrix(&untagged) == MATRIX_709 ? AVCOL_SPC_BT709 : AVCOL_SPC_SMPTE170M;

    /* These two enums agree. */
    const int *coefficients = ffmpeg.sws_getCoefficients((int)matrix);
    bool is_full =
        reader->stored.pixfmt->channels > 1 || output_range(reader, frame) == AVCOL_RANGE_JPEG;
    return ffmpeg.sws_setColorspaceDetails(reader->scaler, coefficients,
                                           frame->color_range == AVCOL_RANGE_JPEG, coefficients,
                                           is_full, 0, SCALER_UNIT, SCALER_UNIT);
}

static int open_scaler(struct pixel_reader *reader, const AVFrame *frame)
{
    const struct image *stored = &reader->stored;
    const AVPixFmtDescriptor *format = ffmpeg.av_pix_fmt_desc_get(frame->format);
    bool interpolates = is_yuv(format) && stored->pixfmt->planes == 1;
    bool has_center_x = format->log2_chroma_w == 1 && !is_left(frame->chroma_location);
    const struct {
        const char *name;
        int64_t value;
        bool applies;
    } options[] = {
        {"srcw", frame->width, true},
        {"srch", frame->height, true},
        {"src_format", plain_format(frame), true},
        {"dstw", (int64_t)stored->width, true},
        {"dsth", (int64_t)stored->height, true},
        {"dst_format", reader->format, true},
        {"sws_flags", SWS_BICUBIC | (interpolates ? SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT : 0),
         true},
        {"src_h_chr_pos", has_center_x ? CHROMA_CENTER : 0, stored->pixfmt->shift_x == 0},
        {"src_v_chr_pos", 0, interpolates && is_top(frame->chroma_location)},
    };

    ffmpeg.sws_freeContext(reader->scaler);
    reader->scaler = ffmpeg.sws_alloc_context();
    if (!reader->scaler)
        return fail_memory();
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (options[i].applies &&
            ffmpeg_check(
                ffmpeg.av_opt_set_int(reader->scaler, options[i].name, options[i].value, 0),
                options[i].name) < 0)
            return -1;
    }
    if (ffmpeg.sws_init_context(reader->scaler, NULL, NULL) < 0)
        return fail("found pixels in %s, which FFmpeg cannot convert", format->name);
    /* FFmpeg 5 reports a failure between two kinds of YUV, although it has set the ranges. */
    (void)set_scaler_colors(reader, frame);
    return 0;
}

static int convert(struct pixel_reader *reader, const AVFrame *frame)
{
    struct scaler_input input = {frame->width, frame->height, frame->format, frame->colorspace,
                                 frame->color_range};
    AVFrame *converted = reader->converted;

    if ((!reader->scaler || memcmp(&input, &reader->scaler_input, sizeof input) != 0) &&
        open_scaler(reader, frame) < 0)
        return -1;
    reader->scaler_input = input;
    converted->width = (int)reader->stored.width;
    converted->height = (int)reader->stored.height;
    converted->format = reader->format;
    if (!converted->data[0] && ffmpeg.av_frame_get_buffer(converted, 0) < 0)
        return fail_memory();
    if (ffmpeg_check(ffmpeg.sws_scale(reader->scaler, (const uint8_t *const *)frame->data,
                                      frame->linesize, 0, frame->height, converted->data,
                                      converted->linesize),
                     "cannot convert its pixels") < 0)
        return -1;
    if (reader->stored.pixfmt->planes > 1)
        matrix_convert(converted, output_matrix(reader, frame),
                       output_range(reader, frame) == AVCOL_RANGE_JPEG);
    return 0;
}

/* tsr(5) has no name for chroma on the right or at the bottom, to which the centre is closest. */
static enum chroma_siting upright_siting(enum AVChromaLocation location, struct orientation turn)
{
    bool on_first_column = is_left(location) && !turn.from_right;
    bool on_first_row = is_top(location) && !turn.from_bottom;

    if (location == AVCHROMA_LOC_UNSPECIFIED)
        return SITING_UNTAGGED;
    if (on_first_column && on_first_row)
        return SITING_TOP_LEFT;
    return (turn.transposes ? on_first_row : on_first_column) ? SITING_LEFT : SITING_CENTER;
}

static struct image upright_image(const struct pixel_reader *reader, const AVFrame *frame)
{
    struct image image = reader->stored;
    enum AVColorRange range = output_range(reader, frame);

    if (image.pixfmt->planes > 1)
        image.matrix = matrix_tag(output_matrix(reader, frame), frame->color_primaries);
    if (image.pixfmt->channels == 1 && range != AVCOL_RANGE_UNSPECIFIED)
        image.range = range == AVCOL_RANGE_JPEG ? RANGE_FULL : RANGE_LIMITED;
    if (image.pixfmt->shift_x)
        image.siting = upright_siting(frame->chroma_location, reader->orientation);
    if (reader->orientation.transposes) {
        image.width = reader->stored.height;
        image.height = reader->stored.width;
    }
    /* Without a tag the matrix follows from the height, which must be the one that was coded. */
    if (image.pixfmt->planes > 1 && !image.matrix &&
        image_matrix(&image) != image_matrix(&reader->stored))
        image.matrix = image_matrix(&reader->stored);
    return image;
}

int pixel_reader_begin(struct pixel_reader *reader, const AVFrame *frame, struct image *image)
{
    *image = upright_image(reader, frame);
    reader->plane = 0;
    reader->row = 0;
    reader->frame = needs_scaler(reader, frame) ? reader->converted : frame;
    return reader->frame == frame ? 0 : convert(reader, frame);
}

/* Copies upright rows of the current plane, from `reader->row` on, to the band. */
static void copy_band(const struct pixel_reader *reader, struct plane plane, size_t rows)
{
    struct orientation turn = reader->orientation;
    ptrdiff_t size = (ptrdiff_t)pixel_size(&reader->stored);
    ptrdiff_t stride = reader->frame->linesize[reader->plane];
    const unsigned char *corner = reader->frame->data[reader->plane] +
                                  (turn.from_right ? (ptrdiff_t)(plane.width - 1) * size : 0) +
                                  (turn.from_bottom ? (ptrdiff_t)(plane.height - 1) * stride : 0);
    ptrdiff_t along = turn.from_right ? -size : size;
    ptrdiff_t down = turn.from_bottom ? -stride : stride;
    ptrdiff_t step_x = turn.transposes ? down : along;
    ptrdiff_t step_y = turn.transposes ? along : down;
    size_t width = turn.transposes ? plane.height : plane.width;
    int row_size = (int)width * (int)size;

    corner += (ptrdiff_t)reader->row * step_y;
    if (turn.transposes || turn.from_right)
        orient_pixels(reader->band.data, width, rows, (size_t)size, corner, step_x / size,
                      step_y / size);
    else
        ffmpeg.av_image_copy_plane(reader->band.data, row_size, corner, (int)step_y, row_size,
                                   (int)rows);
}

int pixel_reader_piece(struct pixel_reader *reader, struct piece *piece)
{
    if (reader->plane == reader->stored.pixfmt->planes)
        return 0;

    struct plane plane = image_plane(&reader->stored, reader->plane);
    bool transposes = reader->orientation.transposes;
    size_t row_size = (transposes ? plane.height : plane.width) * pixel_size(&reader->stored);
    size_t height = transposes ? plane.width : plane.height;
    size_t rows = height;
    const unsigned char *data = reader->frame->data[reader->plane];

    if (reader->plane > 0 && reader->ignores_chroma) {
        *piece = piece_of_zeros(rows * row_size, dtype_size(reader->stored.dtype));
        reader->plane++;
        return 0;
    }
    if (is_turned(reader->orientation) || reader->frame->linesize[reader->plane] != (int)row_size ||
        (uintptr_t)data % dtype_size(reader->stored.dtype) != 0) {
        rows = size_min(size_div_up(BAND_SIZE, row_size), height - reader->row);
        if (buffer_prepare(&reader->band, rows, row_size) < 0)
            return -1;
        copy_band(reader, plane, rows);
        data = reader->band.data;
    }
    *piece = piece_of_memory(data, rows * row_size);
    reader->row = (reader->row + rows) % height;
    reader->plane += reader->row == 0;
    return 0;
}

void pixel_reader_free(struct pixel_reader *reader)
{
    if (reader->scaler)
        ffmpeg.sws_freeContext(reader->scaler);
    if (reader->converted)
        ffmpeg.av_frame_free(&reader->converted);
    buffer_free(&reader->band);
}
