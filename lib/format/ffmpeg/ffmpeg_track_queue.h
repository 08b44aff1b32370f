/* The packets of a sound track that wait to be written, and the parts that they belong to. */
#ifndef FORMAT_FFMPEG_TRACK_QUEUE_H
#define FORMAT_FFMPEG_TRACK_QUEUE_H

#include "format/ffmpeg/ffmpeg_spool.h"
#include "format/ffmpeg/ffmpeg_transcoder.h"
#include "format/video/sound.h"

struct track_part {
    AVCodecParameters *parameters;
    AVRational time_base;
    struct sound_span span;
};

/* Set `spool.beside` and a blank `next`, and leave the rest zero. */
struct track_queue {
    struct track_part *parts;
    size_t part_count;
    struct phrase language;    /* of the first part that has one */
    struct packet_spool spool; /* a packet's stream_index is its part */
    AVPacket *next;            /* has left the spool, if it has data */
};

void track_queue_free(struct track_queue *queue);

MUST_CHECK int track_queue_add_part(struct track_queue *queue, const struct sound_track *track,
                                    struct sound_span span);

/* Copies the track's packets to the latest part. */
MUST_CHECK int track_queue_push(struct track_queue *queue, const struct sound_track *track);

/* Of `next`. Times are in seconds of the output. */
const struct track_part *track_queue_part(const struct track_queue *queue);
double track_queue_start(const struct track_queue *queue);
double track_queue_duration(const struct track_queue *queue);

#endif
