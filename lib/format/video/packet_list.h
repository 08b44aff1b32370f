/* The tag `packet-list` of a record of video: see "Encoded payloads" in tsr(5). */
#ifndef FORMAT_PACKET_LIST_H
#define FORMAT_PACKET_LIST_H

#include <string.h>

#include "stream/tags.h"

enum {
    PACKET_KEY = 1,
    PACKET_DROPPED = 2, /* decoded only because others depend on it */
};

/* Times are in the track's time base. */
struct listed_packet {
    int64_t size;
    int64_t pts;
    int64_t dts;
    int64_t duration;
    int64_t flags;
};

/* A view, valid until its tags change. */
struct packet_list {
    const unsigned char *bytes;
    size_t count;
};

static inline struct packet_list packet_list_of(const struct tags *tags)
{
    struct tag tag;

    if (!tags_find(tags, "packet-list", &tag))
        return (struct packet_list){0};
    return (struct packet_list){tag.value, tag.size / sizeof(struct listed_packet)};
}

static inline struct listed_packet packet_list_at(struct packet_list list, size_t index)
{
    struct listed_packet packet;

    memcpy(&packet, list.bytes + index * sizeof packet, sizeof packet);
    return packet;
}

#endif
