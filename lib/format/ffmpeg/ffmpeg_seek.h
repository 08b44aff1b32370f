/* Passes over packets of video to a later key frame, where it is certain that decoding from there
 * gives the same frames as decoding them all, and which numbers they have.
 *
 * Packets are counted by the index of an MP4 file, and otherwise by reading them. */
#ifndef FORMAT_FFMPEG_SEEK_H
#define FORMAT_FFMPEG_SEEK_H

#include "format/ffmpeg/ffmpeg_packets.h"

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

void seeker_free(struct seeker *seeker);

#endif
