/* A queue of packets that keeps a few megabytes in memory, and the rest in a temporary file. */
#ifndef FORMAT_FFMPEG_SPOOL_H
#define FORMAT_FFMPEG_SPOOL_H

#include "format/ffmpeg/ffmpeg_api.h"
#include "stream/spill.h"

/* Set `beside`, and leave the other members zero. */
struct packet_spool {
    /* Where the packets will go. If that is a file, the temporary one is put in its folder, which
     * has room for them. */
    const struct output *beside;

    size_t count;
    struct spill spill;   /* the oldest bytes */
    uint64_t spill_taken; /* how many of them have been read, */
    uint64_t spill_freed; /* and given back to the file system */
    struct buffer memory; /* the newest */
    size_t memory_taken;
};

/* Copies the packet's data, side data, times, flags and stream_index. */
MUST_CHECK int packet_spool_push(struct packet_spool *spool, const AVPacket *packet);

/* Fills a blank packet with the oldest. The queue must not be empty. */
MUST_CHECK int packet_spool_pop(struct packet_spool *spool, AVPacket *packet);

void packet_spool_free(struct packet_spool *spool);

#endif
