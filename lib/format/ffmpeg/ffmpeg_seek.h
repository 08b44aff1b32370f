/* Passes over packets of video to a later key frame, where it is certain that decoding from there
 * gives the same frames as decoding them all, and which numbers they have.
 *
 * Packets are counted by the index of an MP4 file, and otherwise by reading them. */
#ifndef FORMAT_FFMPEG_SEEK_H
#define FORMAT_FFMPEG_SEEK_H

#include "format/ffmpeg/ffmpeg_packets.h"

/* No frame is shown more than this many packets before or after the one that it is coded in. */
enum {
    MAX_REORDER = 64
};

/* A key frame is of use if it meets all three limits. */
struct seek_target {
    int64_t time;        /* it is at or before this, in nanoseconds */
    int64_t number;      /* and at or before this frame */
    int64_t frames_left; /* and at least so many frames remain, itself included */
    bool needs_sound;    /* the sound before it must be kept */
};

/* Where decoding must go on, with an emptied decoder. */
struct seek_result {
    int64_t pts; /* of the first frame that is whole; those before it are to be dropped */
    int64_t number;
};

/* All zero is ready. */
struct seeker {
    uint64_t examined; /* the packets before this one, counted as by `removed`, are of no use */
    struct seek_target target; /* the last one */
    int entry;                 /* of the index: the first that was past that target */
    int64_t shown;             /* the frames before that entry */
    AVCodecParserContext *parser;
    AVCodecContext *parser_context;
};

/* Returns 1 if the queue now starts at another place, 0 if it only may have grown, or -1. A target
 * is never earlier than the one before. */
MUST_CHECK int seek_forward(struct seeker *seeker, struct packet_queue *queue,
                            struct seek_target target, struct seek_result *result);

/* Containers also mark as key frames those of H.264 and H.265 from which the image only gradually
 * becomes whole. Returns 1 for one that is whole at once, 0 or -1. */
MUST_CHECK int seeker_is_entry_point(struct seeker *seeker, const AVCodecParameters *codec,
                                     const AVPacket *packet);

/* Whether seeking need not read the packets that it passes. */
bool seek_can_count_by_index(const struct packet_queue *queue);

/* The number of frames, from the index or else from the duration and a rate; 0 if it is unknown. */
uint64_t seek_estimate_length(const struct packet_queue *queue, double rate);

/* Whether the index shows that frame n is the one nearest to the time n / rate. */
bool seek_is_regular(const struct packet_queue *queue, double rate);

void seeker_free(struct seeker *seeker);

#endif
