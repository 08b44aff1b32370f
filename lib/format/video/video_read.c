/* The format of all compressed video that is read. */
#include "format/video/container.h"

#ifdef HAVE_FFMPEG
#include "format/ffmpeg/ffmpeg_read.h"
#endif

const struct format format_video = {
    .name = "video",
    .is_video = true,
    .sniff = container_sniff,
#ifdef HAVE_FFMPEG
    .reader = ffmpeg_reader,
#else
    .missing_library = "FFmpeg (the package libavformat-dev)",
#endif
};
