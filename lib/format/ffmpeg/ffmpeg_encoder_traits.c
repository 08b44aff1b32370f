#include "format/ffmpeg/ffmpeg_encoder_traits.h"

#include <string.h>

#define LOSSLESS_ENCODERS " ffv1 ffvhuff huffyuv libx264rgb png qtrle rawvideo utvideo "

/* These are codecs. */
#define STATE_COLORS " av1 h264 hevc mpeg2video prores "
#define STATE_RANGE " av1 h264 hevc vp9 "
#define TAKE_ODD_SIZES " gif mjpeg vp8 vp9 "
#define CODE_FIELDS " h264 mpeg2video mpeg4 prores "

static const AVCodec *find_named(const char *name)
{
    const AVCodec *codec = ffmpeg.avcodec_find_encoder_by_name(name);
    const AVCodecDescriptor *descriptor = ffmpeg.avcodec_descriptor_get_by_name(name);

    return !codec && descriptor ? ffmpeg.avcodec_find_encoder(descriptor->id) : codec;
}

static const AVCodec *find_usual(const struct ffmpeg_output *file)
{
    /* FFmpeg's own choice for AVI is MPEG-4 part 2. */
    const AVOutputFormat *format = file->muxer->has_constant_rate
                                       ? ffmpeg.av_guess_format("mp4", NULL, NULL)
                                       : file->context->oformat;

    return format ? ffmpeg.avcodec_find_encoder(format->video_codec) : NULL;
}

static const enum AVPixelFormat *formats_of(const AVCodec *codec)
{
#if !FFMPEG_HAS_SUPPORTED_CONFIG
    return codec->pix_fmts;
#else
    const void *formats = NULL;

    ffmpeg.avcodec_get_supported_config(NULL, codec, AV_CODEC_CONFIG_PIX_FORMAT, 0, &formats, NULL);
    return formats;
#endif
}

static struct encoder_traits describe(const AVCodec *codec, const struct muxer *muxer)
{
    const char *name = ffmpeg.avcodec_get_name(codec->id);
    bool is_lossless = word_is_listed(codec->name, LOSSLESS_ENCODERS);
    bool is_always_601 = word_is_listed(name, " mjpeg vp8 ");
    bool holds_colors = muxer->holds_colors || word_is_listed(name, STATE_COLORS);

    return (struct encoder_traits){
        .codec = codec,
        .formats = formats_of(codec),
        .is_lossless = is_lossless,
        .has_palette = codec->id == AV_CODEC_ID_GIF,
        .needs_even_size = !is_lossless && !word_is_listed(name, TAKE_ODD_SIZES),
        .codes_fields = word_is_listed(name, CODE_FIELDS),
        .holds_field_order = muxer->holds_field_order || word_is_listed(name, CODE_FIELDS),
        .holds_alpha = word_is_listed(name, " vp8 vp9 ") ? muxer->holds_vpx_alpha
                                                         : !word_is_listed(name, " av1 hevc "),
        .holds_colors = holds_colors && !is_always_601,
        .holds_matrix = (holds_colors || codec->id == AV_CODEC_ID_VP9) && !is_always_601,
        .holds_range = (muxer->holds_range || word_is_listed(name, STATE_RANGE)) && !is_always_601,
        .is_always_601 = is_always_601,
    };
}

int encoder_traits_find(const char *name, const struct ffmpeg_output *file,
                        struct encoder_traits *traits)
{
    const AVCodec *codec = name ? find_named(name) : find_usual(file);

    if (!codec && !name)
        return fail("this FFmpeg lacks the usual encoder for %s: choose another with --codec",
                    file->muxer->name);
    if (!codec || codec->type != AVMEDIA_TYPE_VIDEO)
        return fail("Unknown encoder '%s': ffmpeg -encoders lists those for video", name);
    *traits = describe(codec, file->muxer);
    return 0;
}
