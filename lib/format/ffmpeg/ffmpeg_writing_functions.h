/* The functions for ffmpeg_api.h that only writing needs. */
#ifndef FORMAT_FFMPEG_WRITING_FUNCTIONS_H
#define FORMAT_FFMPEG_WRITING_FUNCTIONS_H

#define FFMPEG_WRITING_FUNCTIONS(X) X(avformat_write_header)

#define SWRESAMPLE_FUNCTIONS(X) X(swr_free)

#endif
