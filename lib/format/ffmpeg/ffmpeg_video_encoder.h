/* Encodes frames into a spool of packets whose times are in nanoseconds.
 *
 * The encoder itself sees frames at a constant rate, which is all that some can take. The true
 * times are put on its packets afterwards. */
#ifndef FORMAT_FFMPEG_VIDEO_ENCODER_H
#define FORMAT_FFMPEG_VIDEO_ENCODER_H

#include "format/ffmpeg/ffmpeg_encoder_traits.h"
#include "format/ffmpeg/ffmpeg_spool.h"
#include "format/video/sequence.h"

struct frame_interval {
    int64_t start;
    int64_t duration;
};

/* Set the first three members, and leave the others zero. Callers take packets from the spool. */
struct video_encoder {
    const struct sequence *sequence;
    const struct encoder_traits *traits;
    struct ffmpeg_output *file;

    struct packet_spool spool;
    AVCodecContext *context;
    struct ffmpeg_log log;
    struct tags tags;
    struct frame_interval *intervals; /* of the frames from `first_interval` on */
    int64_t first_interval;
    int64_t frames;
    int64_t packets;
    int64_t first_dts;
    int64_t last_dts;
    const AVFrame *frame; /* the one that is being sent */
    bool is_last_frame;
};

/* Takes its settings from the first frame, and from the tags that remain after its conversion. */
MUST_CHECK int video_encoder_open(struct video_encoder *encoder, const AVFrame *frame,
                                  const struct tags *tags);

/* The times are in seconds. After the last frame, all packets are in the spool. */
MUST_CHECK int video_encoder_send(struct video_encoder *encoder, AVFrame *frame, double start,
                                  double duration, bool is_last);

/* Adds the stream for its packets to the file. */
MUST_CHECK AVStream *video_encoder_add_stream(struct video_encoder *encoder);

void video_encoder_free(struct video_encoder *encoder);

#endif
