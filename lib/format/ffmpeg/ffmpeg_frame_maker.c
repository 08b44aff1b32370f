#include "format/ffmpeg/ffmpeg_frame_maker.h"

#include <string.h>

#include "format/color/color_space.h"
#include "format/ffmpeg/ffmpeg_gif.h"
#include "format/ffmpeg/ffmpeg_layout.h"
#include "format/ffmpeg/ffmpeg_pixels.h"

enum {
    ALPHA_PLANE = 3,
    MAX_SIDE = UINT16_MAX,
    SWSCALE_OVERREAD = 64, /* bytes past the end of its input */
};

static const AVPixFmtDescriptor *descriptor_of(const struct frame_maker *maker)
{
    return ffmpeg.av_pix_fmt_desc_get(maker->format);
}

/* Only lossless encoders are given colours that the video cannot describe. */
static void warn_of_lost_colors(const struct frame_maker *maker)
{
    const struct sequence *sequence = maker->sequence;
    const struct encoder_traits *traits = maker->traits;
    const struct image *image = &sequence->clip.image;
    enum color_matrix assumed = layout_assumed_matrix(image, traits);

    if (!maker->support.icc)
        return;

    struct color_space space = color_space_of(image, &sequence->tags);
    if (space.icc || (!traits->holds_colors && !color_space_is_srgb(&space)))
        warning("%s: %s in %s cannot state the frames' colour space, so players will show other "
                "colours: use icolor --srgb first",
                sequence->output_name, traits->codec->name, sequence->format_name);
    else if (image_is_yuv(image) && ((!traits->holds_matrix && image_matrix(image) != assumed) ||
                                     (!traits->holds_range && image->range == RANGE_FULL)))
        warning("%s: %s in %s cannot state the frames' matrix or range, so players will show other "
                "colours: use icolor --pixfmt %s --matrix %s --range limited first",
                sequence->output_name, traits->codec->name, sequence->format_name,
                image->pixfmt->name, assumed == MATRIX_601 ? "601" : "709");
}

int frame_maker_open(struct frame_maker *maker, const struct sequence *sequence,
                     const struct encoder_traits *traits)
{
    const struct image *image = &sequence->clip.image;

    if (size_max(image->width, image->height) > MAX_SIDE || image_size(image) > INT32_MAX)
        return fail("found frames of %zux%zu, which is more than FFmpeg takes", image->width,
                    image->height);
    maker->sequence = sequence;
    maker->traits = traits;
    maker->format = layout_choose_format(image, traits);
    if (maker->format == AV_PIX_FMT_NONE || descriptor_of(maker)->flags & AV_PIX_FMT_FLAG_HWACCEL)
        return fail("%s takes no frames from main memory: choose another with --codec",
                    traits->codec->name);
    maker->support = layout_support(image, &sequence->tags, maker->format, traits);
    maker->separates_alpha = image_is_yuv(&maker->support.layout) &&
                             ffmpeg.av_pix_fmt_count_planes(maker->format) > ALPHA_PLANE;
    warn_of_lost_colors(maker);
    maker->pool = pool_new(sequence->options->threads);
    return maker->pool ? 0 : -1;
}

/* Moves alpha to a plane of the encoder's depth. The pixels are left opaque, so that they are not
 * composited. */
static int separate_alpha(struct frame_maker *maker)
{
    const struct image *image = &maker->bitmap.image;
    size_t count = image->width * image->height;
    size_t channels = image->pixfmt->channels;
    uint32_t largest = (1U << descriptor_of(maker)->comp[ALPHA_PLANE].depth) - 1;
    uint8_t *bytes = maker->bitmap.pixels.data;
    uint16_t *words = (void *)maker->bitmap.pixels.data;

    if (buffer_prepare(&maker->alpha, count, largest > UINT8_MAX ? 2 : 1) < 0)
        return -1;

    uint16_t *deep_plane = (void *)maker->alpha.data;
    for (size_t i = 0, at = channels - 1; i < count; i++, at += channels) {
        uint32_t alpha = UINT16_MAX;

        if (image->pixfmt->has_alpha && image->dtype == DTYPE_U8) {
            alpha = bytes[at] * 257U;
            bytes[at] = UINT8_MAX;
        } else if (image->pixfmt->has_alpha) {
            alpha = words[at];
            words[at] = UINT16_MAX;
        }
        alpha = (alpha * largest + UINT16_MAX / 2) / UINT16_MAX;
        if (largest > UINT8_MAX)
            deep_plane[i] = (uint16_t)alpha;
        else
            maker->alpha.data[i] = (uint8_t)alpha;
    }
    return 0;
}

/* Fills what is left of the frame's plane with copies of the last column and the last row. */
static void copy_plane(AVFrame *frame, unsigned index, const uint8_t *data, struct plane from,
                       struct plane to, size_t sample_size)
{
    size_t pixel_size = from.channels * sample_size;
    size_t row_size = from.width * pixel_size;

    for (size_t y = 0; y < to.height; y++) {
        uint8_t *row = frame->data[index] + y * (size_t)frame->linesize[index];

        memcpy(row, data + size_min(y, from.height - 1) * row_size, row_size);
        for (size_t x = from.width; x < to.width; x++)
            memcpy(row + x * pixel_size, row + row_size - pixel_size, pixel_size);
    }
}

static void copy_planes(const struct frame_maker *maker, AVFrame *frame)
{
    const struct image *image = &maker->bitmap.image;
    size_t sample_size = dtype_size(image->dtype);
    struct image padded = *image;

    padded.width = (size_t)frame->width;
    padded.height = (size_t)frame->height;
    for (unsigned i = 0; i < image->pixfmt->planes; i++) {
        struct plane plane = image_plane(image, i);

        copy_plane(frame, i, maker->bitmap.pixels.data + plane.offset, plane,
                   image_plane(&padded, i), sample_size);
    }
    if (maker->separates_alpha)
        copy_plane(frame, ALPHA_PLANE, maker->alpha.data, image_plane(image, 0),
                   image_plane(&padded, 0), sample_size);
}

static int rearrange(struct frame_maker *maker, AVFrame *frame)
{
    struct bitmap *bitmap = &maker->bitmap;
    const struct image *image = &bitmap->image;
    const uint8_t *planes[4] = {0};
    int strides[4] = {0};

    if (!maker->rearranger)
        maker->rearranger = ffmpeg.sws_getContext(
            (int)image->width, (int)image->height, pixel_format_of(image), frame->width,
            frame->height, maker->format,
            SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP, NULL, NULL,
            NULL);
    if (!maker->rearranger)
        return fail("cannot convert %s to %s", image->pixfmt->name, descriptor_of(maker)->name);
    if (buffer_reserve(&bitmap->pixels, bitmap->pixels.size + SWSCALE_OVERREAD) < 0)
        return -1;
    for (unsigned i = 0; i < image->pixfmt->planes; i++) {
        planes[i] = bitmap->pixels.data + image_plane(image, i).offset;
        strides[i] = (int)image_row_size(image, i);
    }

    int rows = ffmpeg.sws_scale(maker->rearranger, planes, strides, 0, (int)image->height,
                                frame->data, frame->linesize);
    return ffmpeg_check(rows, "cannot convert a frame") < 0 ? -1 : 0;
}

static int fill_frame(struct frame_maker *maker, AVFrame *frame)
{
    const struct image *image = &maker->bitmap.image;
    const struct encoder_traits *traits = maker->traits;
    bool has_fields = traits->codes_fields && tags_has(&maker->sequence->tags, "field-order");
    unsigned shift_x = traits->needs_even_size ? image->pixfmt->shift_x : 0;
    unsigned shift_y = traits->needs_even_size ? image->pixfmt->shift_y + has_fields : 0;

    frame->format = maker->format;
    frame->width = (int)size_round_up(image->width, 1U << shift_x);
    frame->height = (int)size_round_up(image->height, 1U << shift_y);
    if (ffmpeg_check(ffmpeg.av_frame_get_buffer(frame, 0), "cannot make a frame") < 0)
        return -1;
    if (maker->format == AV_PIX_FMT_PAL8)
        return gif_fill_frame(&maker->bitmap, frame);

    /* This takes in yuva and yuvj, whose planes lie as those of yuv do. */
    const AVPixFmtDescriptor *descriptor = descriptor_of(maker);
    bool has_same_planes = image->pixfmt->planes == 3 && descriptor->comp[2].plane == 2 &&
                           descriptor->log2_chroma_w == image->pixfmt->shift_x &&
                           descriptor->log2_chroma_h == image->pixfmt->shift_y &&
                           !(descriptor->flags & AV_PIX_FMT_FLAG_BE);
    if (!has_same_planes && maker->format != pixel_format_of(image))
        return rearrange(maker, frame);
    copy_planes(maker, frame);
    return 0;
}

/* What the first frame left unsaid stays so, unless the conversion has changed it. */
static void describe_coding(const struct frame_maker *maker, AVFrame *frame)
{
    static const enum AVColorSpace matrices[] = {AVCOL_SPC_UNSPECIFIED, AVCOL_SPC_SMPTE170M,
                                                 AVCOL_SPC_BT709, AVCOL_SPC_BT2020_NCL};
    static const enum AVChromaLocation sitings[] = {AVCHROMA_LOC_UNSPECIFIED, AVCHROMA_LOC_CENTER,
                                                    AVCHROMA_LOC_LEFT, AVCHROMA_LOC_TOPLEFT};
    const struct image *given = &maker->sequence->clip.image;
    const struct image *image = &maker->bitmap.image;
    bool is_made = !image_is_yuv(given);

    if (!image_is_yuv(image)) {
        frame->color_range = image->range == RANGE_LIMITED ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
        frame->colorspace = image_is_gray(image) ? AVCOL_SPC_UNSPECIFIED : AVCOL_SPC_RGB;
        return;
    }
    if (is_made || given->matrix || image->matrix != image_matrix(given))
        frame->colorspace = matrices[image->matrix];
    if (frame->colorspace == AVCOL_SPC_SMPTE170M && frame->color_primaries == AVCOL_PRI_BT470BG)
        frame->colorspace = AVCOL_SPC_BT470BG;
    if (is_made || given->range || image->range == RANGE_FULL)
        frame->color_range = image->range == RANGE_FULL ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    if (given->siting || given->pixfmt->shift_y != image->pixfmt->shift_y)
        frame->chroma_location = sitings[image->siting];
}

/* `find` returns the code of a name, or an error. */
static int code_of(const struct tags *tags, const char *key, int (*find)(const char *))
{
    const char *name = tags_text(tags, key);
    int code = name ? find(name) : AVCOL_PRI_UNSPECIFIED;

    if (code < 0)
        return fail("found the %s %s, which this FFmpeg does not know", key,
                    text_quote(name, strlen(name)).text);
    return code;
}

static void describe_fields(const struct tags *tags, AVFrame *frame)
{
    const char *order = tags_text(tags, "field-order");
    bool top_is_first = order && strcmp(order, "bottom") != 0;

#ifdef AV_FRAME_FLAG_INTERLACED
    frame->flags |=
        (order ? AV_FRAME_FLAG_INTERLACED : 0) | (top_is_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
    frame->interlaced_frame = order != NULL;
    frame->top_field_first = top_is_first;
#endif
}

static int describe_frame(const struct frame_maker *maker, AVFrame *frame)
{
    const struct tags *tags = &maker->bitmap.tags;
    struct ratio aspect = maker->sequence->clip.aspect;
    int primaries = code_of(tags, "primaries", ffmpeg.av_color_primaries_from_name);
    int transfer = code_of(tags, "transfer", ffmpeg.av_color_transfer_from_name);

    if (primaries < 0 || transfer < 0)
        return -1;
    frame->color_primaries = (enum AVColorPrimaries)primaries;
    frame->color_trc = (enum AVColorTransferCharacteristic)transfer;
    describe_coding(maker, frame);
    describe_fields(&maker->sequence->tags, frame);
    /* H.264 has 16 bits for each term, and its container must agree with it. */
    if (aspect.numerator && maker->support.aspect)
        ffmpeg.av_reduce(&frame->sample_aspect_ratio.num, &frame->sample_aspect_ratio.den,
                         aspect.numerator, aspect.denominator, UINT16_MAX);
    return 0;
}

int frame_maker_run(struct frame_maker *maker, const struct record *record, AVFrame *frame)
{
    struct bitmap *bitmap = &maker->bitmap;
    const struct sequence *sequence = maker->sequence;

    if (image_from_record(record, &bitmap->image) < 0 ||
        tags_copy(&bitmap->tags, &record->tags) < 0 ||
        tags_adopt(&bitmap->tags, &sequence->tags, "aspect") < 0 ||
        (maker->separates_alpha && separate_alpha(maker) < 0) ||
        bitmap_convert(bitmap, &maker->support, &sequence->options->background, maker->pool) < 0)
        return -1;
    /* Later frames are coded as the first was. */
    maker->support.layout = bitmap->image;
    return fill_frame(maker, frame) < 0 ? -1 : describe_frame(maker, frame);
}

void frame_maker_free(struct frame_maker *maker)
{
    bitmap_free(&maker->bitmap);
    buffer_free(&maker->alpha);
    pool_free(maker->pool);
    if (maker->rearranger)
        ffmpeg.sws_freeContext(maker->rearranger);
}
