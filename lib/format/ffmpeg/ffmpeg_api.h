/* The functions of FFmpeg's libraries, which are loaded on first use. Their structs change with
 * each major version, so only the one whose headers this was compiled with is loaded. */
#ifndef FORMAT_FFMPEG_API_H
#define FORMAT_FFMPEG_API_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>

#include "base/library.h"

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

/* Since FFmpeg 7.1, a container's crop is read. */
#define FFMPEG_HAS_FRAME_CROPPING (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100))

/* Of libavformat, and of libavcodec and libavutil, which it loads. */
#define AVFORMAT_FUNCTIONS(X)            \
    X(av_channel_layout_default)         \
    X(av_codec_get_id)                   \
    X(av_color_primaries_from_name)      \
    X(av_color_primaries_name)           \
    X(av_color_space_name)               \
    X(av_color_transfer_from_name)       \
    X(av_color_transfer_name)            \
    X(av_dict_free)                      \
    X(av_dict_get)                       \
    X(av_dict_set)                       \
    X(av_dict_set_int)                   \
    X(av_find_input_format)              \
    X(av_frame_alloc)                    \
    X(av_frame_apply_cropping)           \
    X(av_frame_free)                     \
    X(av_frame_get_buffer)               \
    X(av_frame_get_side_data)            \
    X(av_frame_unref)                    \
    X(av_free)                           \
    X(av_freep)                          \
    X(av_get_audio_frame_duration2)      \
    X(av_get_exact_bits_per_sample)      \
    X(av_get_pix_fmt)                    \
    X(av_get_pix_fmt_name)               \
    X(av_guess_format)                   \
    X(av_guess_frame_rate)               \
    X(av_guess_sample_aspect_ratio)      \
    X(av_image_copy_plane)               \
    X(av_interleaved_write_frame)        \
    X(av_log_set_callback)               \
    X(av_log_set_level)                  \
    X(av_malloc)                         \
    X(av_mallocz)                        \
    X(av_new_packet)                     \
    X(av_opt_set)                        \
    X(av_opt_set_int)                    \
    X(av_packet_alloc)                   \
    X(av_packet_clone)                   \
    X(av_packet_free)                    \
    X(av_packet_get_side_data)           \
    X(av_packet_new_side_data)           \
    X(av_packet_rescale_ts)              \
    X(av_packet_unref)                   \
    X(av_parser_close)                   \
    X(av_parser_init)                    \
    X(av_parser_parse2)                  \
    X(av_pix_fmt_count_planes)           \
    X(av_pix_fmt_desc_get)               \
    X(av_read_frame)                     \
    X(av_reduce)                         \
    X(av_rescale)                        \
    X(av_rescale_q)                      \
    X(av_seek_frame)                     \
    X(av_strerror)                       \
    X(av_write_trailer)                  \
    X(avcodec_alloc_context3)            \
    X(avcodec_descriptor_get)            \
    X(avcodec_descriptor_get_by_name)    \
    X(avcodec_find_best_pix_fmt_of_list) \
    X(avcodec_find_decoder)              \
    X(avcodec_find_decoder_by_name)      \
    X(avcodec_find_encoder)              \
    X(avcodec_find_encoder_by_name)      \
    X(avcodec_flush_buffers)             \
    X(avcodec_free_context)              \
    X(avcodec_get_class)                 \
    X(avcodec_get_name)                  \
    X(avcodec_open2)                     \
    X(avcodec_parameters_alloc)          \
    X(avcodec_parameters_copy)           \
    X(avcodec_parameters_free)           \
    X(avcodec_parameters_from_context)   \
    X(avcodec_parameters_to_context)     \
    X(avcodec_receive_frame)             \
    X(avcodec_receive_packet)            \
    X(avcodec_send_frame)                \
    X(avcodec_send_packet)               \
    X(avformat_alloc_context)            \
    X(avformat_alloc_output_context2)    \
    X(avformat_close_input)              \
    X(avformat_find_stream_info)         \
    X(avformat_free_context)             \
    X(avformat_get_class)                \
    X(avformat_index_get_entries_count)  \
    X(avformat_index_get_entry)          \
    X(avformat_new_stream)               \
    X(avformat_open_input)               \
    X(avformat_write_header)             \
    X(avio_alloc_context)                \
    X(avio_context_free)                 \
    X(avio_flush)                        \
    NEW_SIDE_DATA_FUNCTION(X)            \
    SUPPORTED_CONFIG_FUNCTION(X)

#define SWSCALE_FUNCTIONS(X) \
    X(sws_alloc_context)     \
    X(sws_freeContext)       \
    X(sws_getCoefficients)   \
    X(sws_getContext)        \
    X(sws_init_context)      \
    X(sws_scale)             \
    X(sws_setColorspaceDetails)

#define SWRESAMPLE_FUNCTIONS(X) \
    X(swr_alloc_set_opts2)      \
    X(swr_convert)              \
    X(swr_free)                 \
    X(swr_get_delay)            \
    X(swr_get_out_samples)      \
    X(swr_init)

/* Filled in by ffmpeg_load. */
extern struct ffmpeg_api {
    AVFORMAT_FUNCTIONS(LIBRARY_POINTER)
    SWSCALE_FUNCTIONS(LIBRARY_POINTER)
    SWRESAMPLE_FUNCTIONS(LIBRARY_POINTER)
} ffmpeg;

/* May be called again, from any thread. Its error names the package to install. */
MUST_CHECK int ffmpeg_load(void);

/* Passes on a result that is not negative. For any other it sets the error and returns -1. */
MUST_CHECK int ffmpeg_check(int result, const char *action);

#endif
