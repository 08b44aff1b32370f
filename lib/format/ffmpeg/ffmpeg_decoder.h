/* The frames of a video track in the order in which they are shown, with their numbers and times.
 */
#ifndef FORMAT_FFMPEG_DECODER_H
#define FORMAT_FFMPEG_DECODER_H

#include "format/ffmpeg/ffmpeg_seek.h"
#include "format/format.h"

struct timed_frame {
    AVFrame *frame;
    int64_t number;
    int64_t pts;  /* in the track's time base */
    int64_t time; /* the same in nanoseconds */
    int64_t end;  /* of its duration, as its packet or else the rate has it, in nanoseconds */
};

/* Callers may use the fields up to `remark`. */
struct video_decoder {
    struct packet_queue packets;
    AVRational rate;
    int64_t number;       /* of the next frame */
    struct phrase remark; /* the first error that FFmpeg logged and went on from */

    AVCodecContext *codec;
    struct ffmpeg_log log;
    struct seeker seeker;
    bool may_seek;
    bool has_moved; /* by a seek or an edit, so the decoder misses frames that it does not need */
    bool has_begun; /* a frame has been decoded */
    int64_t next_pts;
    int64_t resume_pts;      /* after a seek, the frame that is waited for; else AV_NOPTS_VALUE */
    bool has_leading_frames; /* are coded after that one, and shown before it */
};

enum decoded {
    DECODED_END,
    DECODED_FRAME,
    DECODED_SOUND, /* no frame, since more sound waits than SOUND_TAG_LIMIT */
};

/* WebM keeps alpha in a second stream beside the packets, which only libvpx decodes. */
bool stream_has_side_alpha(const AVStream *stream);

/* Borrows `input`. `decoder` is all zero, and must be freed even on failure. */
MUST_CHECK int video_decoder_open(struct video_decoder *decoder, struct input *input,
                                  const struct read_options *options);
void video_decoder_free(struct video_decoder *decoder);

/* Instead of video_decoder_open, for a caller that has filled `packets` and set `resume_pts`
 * itself. */
MUST_CHECK int video_decoder_start(struct video_decoder *decoder, unsigned threads);

/* Decodes into `next->frame`, and returns an enum decoded or -1. Damage is an error. */
MUST_CHECK int video_decoder_next(struct video_decoder *decoder, struct timed_frame *next);

/* Goes on at a key frame nearer to the target, if one is certain to give the same frames. Returns
 * whether it does, or -1. */
MUST_CHECK int video_decoder_seek(struct video_decoder *decoder, struct seek_target target);

#endif
