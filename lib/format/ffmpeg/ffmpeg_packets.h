/* The packets of a video track that have been read and not yet decoded, and the sound that was read
 * with them. */
#ifndef FORMAT_FFMPEG_PACKETS_H
#define FORMAT_FFMPEG_PACKETS_H

#include "format/ffmpeg/ffmpeg_sound.h"

struct queued_packet {
    AVPacket *packet;
    int64_t number; /* the packets before it that are shown */
    bool is_exact;  /* it and each of those give exactly one frame, at the packet's own time */
    bool is_latest; /* it is shown, and later than all of those */
};

struct packet_queue {
    struct demuxer *demuxer;
    AVStream *stream;
    struct sound sound;
    bool ended;

    struct queued_packet *ring;
    size_t capacity;
    size_t head;
    size_t length;
    size_t bytes;
    uint64_t removed; /* packets, so far */

    /* What the next packet follows. */
    int64_t number;
    bool is_exact;
    int64_t earliest_pts;
    int64_t latest_pts;
    bool has_reordering; /* a packet's two times have differed */
};

/* Takes the first video track that is no cover art. Borrows `input`. `queue` is all zero, and must
 * be freed even on failure. */
MUST_CHECK int packet_queue_open(struct packet_queue *queue, struct input *input, bool with_sound);
void packet_queue_free(struct packet_queue *queue);

/* For packets that come from no container: the caller describes `stream`, and appends them all.
 * The queue owns each packet, even on failure. */
MUST_CHECK int packet_queue_open_empty(struct packet_queue *queue);
MUST_CHECK int packet_queue_append(struct packet_queue *queue, AVPacket *packet);

/* Reads one packet of video or sound, or sets `ended`. */
MUST_CHECK int packet_queue_read(struct packet_queue *queue);

/* Whether reading further ahead would be of no use, or take too much memory. */
bool packet_queue_is_full(const struct packet_queue *queue);

/* Whether so much sound waits that it should be passed on, whatever its time. */
bool packet_queue_has_much_sound(const struct packet_queue *queue);

/* Reads ahead, as far as that is reasonable, until all the sound before `time` has been read. If
 * no more video is needed, the packets of video are dropped, and there is no such limit. */
MUST_CHECK int packet_queue_read_sound(struct packet_queue *queue, int64_t time, bool needs_video);

/* Index 0 is the oldest. */
struct queued_packet *packet_queue_at(const struct packet_queue *queue, size_t index);
void packet_queue_remove(struct packet_queue *queue, size_t count);

/* When a packet's frame is shown, in the track's time base; or AV_NOPTS_VALUE. */
int64_t packet_queue_pts(const struct packet_queue *queue, const AVPacket *packet);

/* A time of the track in nanoseconds, or INT64_MIN if that overflows. */
int64_t packet_queue_time(const struct packet_queue *queue, int64_t ticks);

#endif
