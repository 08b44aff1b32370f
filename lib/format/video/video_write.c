/* The formats of compressed video that can be written. All are read as format_video. */
#include "format/video/muxer.h"

#define LITTLE_ENDIAN_PCM " pcm_u8 pcm_s16le pcm_s24le pcm_s32le pcm_f32le "
#define PCM LITTLE_ENDIAN_PCM "pcm_s16be pcm_s24be pcm_s32be "

static const struct muxer mp4 = {
    .name = "mp4",
    .sound_encoder = "aac",
    .sound_codecs = " aac ac3 alac eac3 flac mp3 opus ",
    .is_quicktime = true,
    .holds_colors = true,
    .holds_range = true,
};

static const struct muxer mov = {
    .name = "mov",
    .sound_encoder = "aac",
    .sound_codecs = " aac ac3 alac eac3 mp3" PCM,
    .is_quicktime = true,
    .holds_colors = true,
    .holds_field_order = true,
};

static const struct muxer mkv = {
    .name = "matroska",
    .sound_encoder = "aac",
    .sound_codecs = " aac ac3 alac dts eac3 flac mp2 mp3 opus truehd vorbis" PCM,
    .holds_colors = true,
    .holds_range = true,
    .holds_field_order = true,
    .holds_vpx_alpha = true,
};

static const struct muxer webm = {
    .name = "webm",
    .sound_encoder = "libopus",
    .sound_codecs = " opus vorbis ",
    .holds_colors = true,
    .holds_range = true,
    .holds_vpx_alpha = true,
};

static const struct muxer avi = {
    .name = "avi",
    .sound_encoder = "aac",
    .sound_codecs = " aac ac3 mp2 mp3" LITTLE_ENDIAN_PCM,
    .has_constant_rate = true,
};

static const struct muxer gif = {.name = "gif"};

#ifndef HAVE_FFMPEG
static int refuse(struct sink *sink, const struct format *format,
                  const struct write_options *options)
{
    (void)sink;
    (void)options;
    return fail("%s needs FFmpeg's libraries, which tensorutils was built without: install "
                "libavformat-dev, libswscale-dev and libswresample-dev, and build it again",
                format->name);
}

const struct writer_ops ffmpeg_writer = {.size = sizeof(struct sink), .open = refuse};
#endif

#define WRITTEN_BY_FFMPEG(container)                                                    \
    {                                                                                   \
        .name = #container, .settings = SETTING_RATE | SETTING_ENCODER | SETTING_AUDIO, \
        .writer = &ffmpeg_writer, .muxer = &(container),                                \
    }

const struct format format_mp4 = WRITTEN_BY_FFMPEG(mp4);
const struct format format_mov = WRITTEN_BY_FFMPEG(mov);
const struct format format_mkv = WRITTEN_BY_FFMPEG(mkv);
const struct format format_webm = WRITTEN_BY_FFMPEG(webm);
const struct format format_avi = WRITTEN_BY_FFMPEG(avi);
const struct format format_gif = WRITTEN_BY_FFMPEG(gif);
