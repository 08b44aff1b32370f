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

#include "base/error.h"
#include "format/ffmpeg/ffmpeg_writing_functions.h"

/* Of libavformat, and of libavcodec and libavutil, which it loads. */
#define AVFORMAT_FUNCTIONS(X)           \
    X(av_buffer_create)                 \
    X(av_buffer_unref)                  \
    X(av_color_primaries_name)          \
    X(av_color_space_name)              \
    X(av_color_transfer_name)           \
    X(av_dict_free)                     \
    X(av_dict_get)                      \
    X(av_dict_set)                      \
    X(av_dict_set_int)                  \
    X(av_find_input_format)             \
    X(av_frame_alloc)                   \
    X(av_frame_apply_cropping)          \
    X(av_frame_free)                    \
    X(av_frame_get_buffer)              \
    X(av_frame_get_side_data)           \
    X(av_frame_move_ref)                \
    X(av_frame_ref)                     \
    X(av_frame_unref)                   \
    X(av_free)                          \
    X(av_freep)                         \
    X(av_get_pix_fmt)                   \
    X(av_get_pix_fmt_name)              \
    X(av_guess_frame_rate)              \
    X(av_guess_sample_aspect_ratio)     \
    X(av_image_copy_plane)              \
    X(av_image_fill_arrays)             \
    X(av_index_search_timestamp)        \
    X(av_log_set_callback)              \
    X(av_log_set_level)                 \
    X(av_malloc)                        \
    X(av_mallocz)                       \
    X(av_new_packet)                    \
    X(av_opt_set)                       \
    X(av_opt_set_int)                   \
    X(av_packet_alloc)                  \
    X(av_packet_free)                   \
    X(av_packet_get_side_data)          \
    X(av_packet_ref)                    \
    X(av_packet_rescale_ts)             \
    X(av_packet_unref)                  \
    X(av_parser_close)                  \
    X(av_parser_init)                   \
    X(av_parser_parse2)                 \
    X(av_pix_fmt_desc_get)              \
    X(av_read_frame)                    \
    X(av_reduce)                        \
    X(av_rescale)                       \
    X(av_rescale_q)                     \
    X(av_rescale_q_rnd)                 \
    X(av_seek_frame)                    \
    X(av_strerror)                      \
    X(avcodec_alloc_context3)           \
    X(avcodec_descriptor_get)           \
    X(avcodec_descriptor_get_by_name)   \
    X(avcodec_find_decoder)             \
    X(avcodec_find_decoder_by_name)     \
    X(avcodec_flush_buffers)            \
    X(avcodec_free_context)             \
    X(avcodec_get_class)                \
    X(avcodec_get_name)                 \
    X(avcodec_open2)                    \
    X(avcodec_parameters_to_context)    \
    X(avcodec_receive_frame)            \
    X(avcodec_send_packet)              \
    X(avformat_alloc_context)           \
    X(avformat_close_input)             \
    X(avformat_find_stream_info)        \
    X(avformat_free_context)            \
    X(avformat_get_class)               \
    X(avformat_index_get_entries_count) \
    X(avformat_index_get_entry)         \
    X(avformat_open_input)              \
    X(avio_alloc_context)               \
    X(avio_context_free)                \
    FFMPEG_WRITING_FUNCTIONS(X)

#define SWSCALE_FUNCTIONS(X) \
    X(sws_alloc_context)     \
    X(sws_freeContext)       \
    X(sws_getCoefficients)   \
    X(sws_getContext)        \
    X(sws_init_context)      \
    X(sws_scale)             \
    X(sws_setColorspaceDetails)

#define FFMPEG_POINTER(function) __typeof__(function) *(function);

/* Filled in by ffmpeg_load. */
extern struct ffmpeg_api {
    AVFORMAT_FUNCTIONS(FFMPEG_POINTER)
    SWSCALE_FUNCTIONS(FFMPEG_POINTER)
    SWRESAMPLE_FUNCTIONS(FFMPEG_POINTER)
} ffmpeg;

/* May be called again, from any thread. Its error names the package to install. */
MUST_CHECK int ffmpeg_load(void);

/* Passes on a result that is not negative. For any other it sets the error and returns -1. */
MUST_CHECK int ffmpeg_check(int result, const char *action);

#endif
