/* The functions for ffmpeg_api.h that only writing needs. */
#ifndef FORMAT_FFMPEG_WRITING_FUNCTIONS_H
#define FORMAT_FFMPEG_WRITING_FUNCTIONS_H

#include <libavcodec/version.h>

/* Since FFmpeg 6.1, a stream's side data is among its codec parameters. */
#define FFMPEG_HAS_CODED_SIDE_DATA (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#if FFMPEG_HAS_CODED_SIDE_DATA
#define NEW_SIDE_DATA_FUNCTION(X) X(av_packet_side_data_new)
#else
#define NEW_SIDE_DATA_FUNCTION(X) X(av_stream_new_side_data)
#endif

/* Since FFmpeg 7.1, a function lists the pixel formats of an encoder. */
#define FFMPEG_HAS_SUPPORTED_CONFIG (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100))
#if FFMPEG_HAS_SUPPORTED_CONFIG
#define SUPPORTED_CONFIG_FUNCTION(X) X(avcodec_get_supported_config)
#else
#define SUPPORTED_CONFIG_FUNCTION(X)
#endif

#define FFMPEG_WRITING_FUNCTIONS(X)      \
    X(av_channel_layout_default)         \
    X(av_codec_get_id)                   \
    X(av_color_primaries_from_name)      \
    X(av_color_transfer_from_name)       \
    X(av_get_audio_frame_duration2)      \
    X(av_get_exact_bits_per_sample)      \
    X(av_guess_format)                   \
    X(av_interleaved_write_frame)        \
    X(av_packet_new_side_data)           \
    X(av_pix_fmt_count_planes)           \
    X(av_write_trailer)                  \
    X(avcodec_find_best_pix_fmt_of_list) \
    X(avcodec_find_encoder)              \
    X(avcodec_find_encoder_by_name)      \
    X(avcodec_parameters_alloc)          \
    X(avcodec_parameters_copy)           \
    X(avcodec_parameters_free)           \
    X(avcodec_parameters_from_context)   \
    X(avcodec_receive_packet)            \
    X(avcodec_send_frame)                \
    X(avformat_alloc_output_context2)    \
    X(avformat_new_stream)               \
    X(avformat_write_header)             \
    X(avio_flush)                        \
    NEW_SIDE_DATA_FUNCTION(X)            \
    SUPPORTED_CONFIG_FUNCTION(X)

#define SWRESAMPLE_FUNCTIONS(X) \
    X(swr_alloc_set_opts2)      \
    X(swr_convert)              \
    X(swr_free)                 \
    X(swr_get_delay)            \
    X(swr_get_out_samples)      \
    X(swr_init)

#endif
