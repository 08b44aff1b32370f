/* The frames of a video in the order in which they are shown, told from its packets without
 * decoding them. */
#ifndef FORMAT_FFMPEG_FRAME_ORDER_H
#define FORMAT_FFMPEG_FRAME_ORDER_H

#include "format/ffmpeg/ffmpeg_seek.h"

struct ordered_frame {
    int64_t pts;
    int64_t duration;
    uint64_t packet; /* counted as by the queue's `removed` */
    bool is_entry;   /* decoding can start at it */
};

/* Callers may read the fields up to `number`, and remove the packets up to that of a frame that
 * they take. */
struct frame_order {
    struct packet_queue packets;
    struct ordered_frame ahead[MAX_REORDER + 2]; /* ascending */
    size_t count;
    int64_t number; /* of the first of those */

    struct seeker seeker;
    uint64_t examined; /* packets */
    int64_t last_pts;  /* of the last frame that was taken */
    int64_t last_dts;
    bool skips_leading;   /* frames that are shown before the key frame of a seek */
    uint64_t group_bytes; /* since the last key frame, with an allowance for each packet */
};

enum order_state {
    ORDER_READY,     /* the first two frames are known, or there are no more than `count` */
    ORDER_SOUND,     /* more sound waits than SOUND_TAG_LIMIT */
    ORDER_UNCERTAIN, /* only decoding tells the frames from `number` on */
};

/* As packet_queue_open. */
MUST_CHECK int frame_order_open(struct frame_order *order, struct input *input, bool with_sound);

/* Reads ahead. Returns an enum order_state, or -1. */
MUST_CHECK int frame_order_fill(struct frame_order *order);

/* Moves past the first frame. */
void frame_order_take(struct frame_order *order);

/* Goes on at a key frame at or before a frame, if there is one ahead. Returns 1, whether or not it
 * has moved; 0 if it has lost its place, and can only be freed; or -1. */
MUST_CHECK int frame_order_seek(struct frame_order *order, int64_t number);

void frame_order_free(struct frame_order *order);

#endif
