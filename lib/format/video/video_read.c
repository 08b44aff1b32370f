/* The format of all compressed video that is read. */
#include "format/video/container.h"

#ifdef HAVE_FFMPEG
#include "format/ffmpeg/ffmpeg_defer.h"
#include "format/ffmpeg/ffmpeg_read.h"

static struct source *new_reader(struct input *input, const struct read_options *options)
{
    return (options->deferral ? ffmpeg_deferring_reader : ffmpeg_reader)(input, options);
}
#endif

const struct format format_video = {
    .name = "video",
    .is_video = true,
    .sniff = container_sniff,
#ifdef HAVE_FFMPEG
    .reader = new_reader,
#else
    .missing_library = "FFmpeg (the package libavformat-dev)",
#endif
};
