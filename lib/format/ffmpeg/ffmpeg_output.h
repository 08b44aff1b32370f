/* libavformat's muxers, writing to a struct output. They can open no other file. */
#ifndef FORMAT_FFMPEG_OUTPUT_H
#define FORMAT_FFMPEG_OUTPUT_H

#include "format/ffmpeg/ffmpeg_encoding.h"
#include "format/video/muxer.h"

/* Callers may read the members before the gap. It must not move once it is open. */
struct ffmpeg_output {
    struct ffmpeg_log log; /* first, so that the context's `opaque` points to both */
    AVFormatContext *context;
    const struct muxer *muxer;
    struct output *output;
    bool has_header;

    uint64_t write_position;
    uint64_t read_position;
    bool failed; /* in our own I/O, whose error is then the last one */
};

MUST_CHECK int ffmpeg_output_open(struct ffmpeg_output *file, const struct muxer *muxer,
                                  struct output *output);

/* Whether the muxer can go back to fill in what it learns later. */
bool ffmpeg_output_can_seek(const struct ffmpeg_output *file);

/* Streams are added before the header is written, which may change their time bases. */
MUST_CHECK AVStream *ffmpeg_output_add_stream(struct ffmpeg_output *file);
MUST_CHECK int ffmpeg_output_write_header(struct ffmpeg_output *file);

/* Takes a packet whose times are in the stream's time base, and leaves it blank. */
MUST_CHECK int ffmpeg_output_write(struct ffmpeg_output *file, const AVStream *stream,
                                   AVPacket *packet);

/* Passes on what has been muxed, if somebody may be waiting for it. */
MUST_CHECK int ffmpeg_output_publish(struct ffmpeg_output *file);

MUST_CHECK int ffmpeg_output_finish(struct ffmpeg_output *file);
void ffmpeg_output_free(struct ffmpeg_output *file);

#endif
