/* The packets of a container, read from a `struct input` and from nothing else. */
#ifndef FORMAT_FFMPEG_DEMUXER_H
#define FORMAT_FFMPEG_DEMUXER_H

#include "format/ffmpeg/ffmpeg_api.h"
#include "format/ffmpeg/ffmpeg_log.h"
#include "stream/input.h"

/* Callers may read the fields up to `remark`, and set the `discard` of the streams, which
 * is at first AVDISCARD_ALL. */
struct demuxer {
    AVFormatContext *format;
    bool is_seekable;
    bool is_transport_stream;
    bool has_full_index;  /* of every packet */
    int64_t max_pixels;   /* in a frame, for an input of this size */
    struct phrase remark; /* the first error that FFmpeg logged and went on from */

    struct input *input; /* the caller's, or `copy` */
    struct input *copy;  /* of a pipe whose container needs seeking */
    uint64_t base;       /* the offset in the input of the container's first byte */
    AVIOContext *io;
    _Atomic uint64_t *meter;
    uint64_t unmetered;
    struct error input_error; /* if it has a text */
    struct ffmpeg_log log;
    int64_t origin;    /* the container's time at time 0, in AV_TIME_BASE */
    int64_t *next_dts; /* for each stream, if the container's clock may jump */
    unsigned stream_count;
};

/* These load FFmpeg, and borrow `input`. The first is for what container_sniff accepts. The second
 * also reads the formats of sound alone. */
MUST_CHECK struct demuxer *demuxer_open_video(struct input *input);
MUST_CHECK struct demuxer *demuxer_open_sound(struct input *input);

/* One without input or streams, which cannot be read. */
MUST_CHECK struct demuxer *demuxer_open_empty(void);

/* Returns 1 for a packet of a stream that is not discarded, 0 once the input has ended well, or -1.
 * Its times count from the start of the file, and go on where the clock of a broadcast jumps. */
MUST_CHECK int demuxer_read(struct demuxer *demuxer, AVPacket *packet);

/* What demuxer_read subtracts from the times of a stream, as they are in its index. */
int64_t demuxer_origin(const struct demuxer *demuxer, const AVStream *stream);

/* Goes to the key frame of a stream that has this time in the index, or to an earlier one. */
MUST_CHECK int demuxer_seek(struct demuxer *demuxer, const AVStream *stream, int64_t timestamp);

void demuxer_close(struct demuxer *demuxer);

#endif
