#include "format/ffmpeg/ffmpeg_layout.h"

#include <string.h>

#include "format/ffmpeg/ffmpeg_pixels.h"

static bool has_alpha(enum AVPixelFormat format)
{
    uint64_t flags = ffmpeg.av_pix_fmt_desc_get(format)->flags;

    return flags & AV_PIX_FMT_FLAG_ALPHA && !(flags & AV_PIX_FMT_FLAG_PAL);
}

static enum AVPixelFormat closest_format(enum AVPixelFormat wanted,
                                         const struct encoder_traits *traits)
{
    if (!traits->formats)
        return wanted;
    for (const enum AVPixelFormat *each = traits->formats; *each != AV_PIX_FMT_NONE; each++) {
        if (*each == wanted)
            return wanted;
    }
    return ffmpeg.avcodec_find_best_pix_fmt_of_list(traits->formats, wanted, has_alpha(wanted),
                                                    NULL);
}

enum AVPixelFormat layout_choose_format(const struct image *image,
                                        const struct encoder_traits *traits)
{
    bool is_deep = image->dtype == DTYPE_U16;

    if (traits->has_palette)
        return AV_PIX_FMT_PAL8;
    if (!traits->formats && image->pixfmt == pixfmt_named("bgr") && !is_deep)
        return AV_PIX_FMT_BGR24;
    if (traits->is_lossless || image->pixfmt->planes == 3)
        return closest_format(pixel_format_of(image), traits);
    if (image->pixfmt->has_alpha && traits->holds_alpha) {
        /* Players take the alpha of VP9 only at 8 bits. */
        bool stays_deep = is_deep && traits->codec->id != AV_CODEC_ID_VP9;
        enum AVPixelFormat format =
            closest_format(stays_deep ? AV_PIX_FMT_YUVA420P10LE : AV_PIX_FMT_YUVA420P, traits);

        if (format != AV_PIX_FMT_NONE && has_alpha(format))
            return format;
    }
    return closest_format(is_deep ? AV_PIX_FMT_YUV420P10LE : AV_PIX_FMT_YUV420P, traits);
}

enum color_matrix layout_assumed_matrix(const struct image *image,
                                        const struct encoder_traits *traits)
{
    return traits->is_always_601 ? MATRIX_601
                                 : image_matrix(&(struct image){.height = image->height});
}

static const struct pixfmt *pixfmt_for(enum AVPixelFormat format, const struct image *image)
{
    const AVPixFmtDescriptor *descriptor = ffmpeg.av_pix_fmt_desc_get(format);
    unsigned depth = (unsigned)descriptor->comp[0].depth;

    if (format == AV_PIX_FMT_PAL8)
        return pixfmt_packed(4);
    if (descriptor->flags & AV_PIX_FMT_FLAG_RGB)
        return pixfmt_packed(3U + has_alpha(format));
    if (descriptor->nb_components < 3) {
        bool is_same = image_is_gray(image) && format == pixel_format_of(image);

        return is_same ? image->pixfmt : pixfmt_packed(descriptor->nb_components);
    }

    const struct pixfmt *planar =
        pixfmt_planar(descriptor->log2_chroma_w, descriptor->log2_chroma_h, depth);
    return planar ? planar : pixfmt_planar(0, 0, depth > 8 ? 16 : 8);
}

/* Whatever this leaves untagged stays as it is in the image. */
static void choose_yuv_coding(struct image *layout, const struct image *image,
                              const struct tags *tags, const struct encoder_traits *traits)
{
    const char *primaries = tags_text(tags, "primaries");
    bool is_jpeg = traits->codec->id == AV_CODEC_ID_MJPEG;
    bool is_made = !image_is_yuv(image);
    bool may_change = is_made || !traits->is_lossless;

    if (is_made && traits->holds_colors && primaries && strcmp(primaries, "bt2020") == 0)
        layout->matrix = MATRIX_2020;
    else if (is_made || (may_change && !traits->holds_matrix))
        layout->matrix = layout_assumed_matrix(image, traits);
    if (is_made || (may_change && !traits->holds_range))
        layout->range = is_jpeg ? RANGE_FULL : RANGE_LIMITED;
    if (is_made)
        layout->siting = is_jpeg ? SITING_CENTER : SITING_LEFT;
}

struct image_support layout_support(const struct image *image, const struct tags *tags,
                                    enum AVPixelFormat format, const struct encoder_traits *traits)
{
    bool is_deep = ffmpeg.av_pix_fmt_desc_get(format)->comp[0].depth > 8;
    struct image layout = {pixfmt_for(format, image), is_deep ? DTYPE_U16 : DTYPE_U8};
    bool keeps_values = traits->is_lossless && image_is_yuv(&layout) == image_is_yuv(image);

    if (image_is_yuv(&layout))
        choose_yuv_coding(&layout, image, tags, traits);
    else if (image_is_gray(&layout) && image_is_gray(image) && traits->holds_range)
        layout.range = image->range;
    return (struct image_support){
        .icc = keeps_values,
        .primaries = keeps_values || traits->holds_colors,
        .hdr = keeps_values || traits->holds_colors,
        .aspect = !traits->has_palette,
        .layout = layout,
    };
}
