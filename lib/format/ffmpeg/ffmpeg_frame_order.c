#include "format/ffmpeg/ffmpeg_frame_order.h"

#include <string.h>

/* The packets from one key frame to the next are held in memory, and listed in one tag. */
#define LARGEST_GROUP (256 * MIB)
#define PACKET_ALLOWANCE (2 * KIB)

/* Some containers only guess the times of decoding, so at least as many packets are looked at as
 * encoders put B-frames in a row. */
enum {
    LEAST_LOOKAHEAD = 18
};

int frame_order_open(struct frame_order *order, struct input *input, bool with_sound)
{
    *order = (struct frame_order){.last_pts = INT64_MIN};
    return packet_queue_open(&order->packets, input, with_sound);
}

/* Whether no packet that is yet to come can be shown before the second frame. */
static bool is_settled(const struct frame_order *order)
{
    if (order->count < 2 || order->packets.stream->codecpar->video_delay == 0)
        return order->count >= 2;
    return order->count == COUNT_OF(order->ahead) ||
           (order->count > LEAST_LOOKAHEAD && order->last_dts > order->ahead[1].pts);
}

/* Returns false if its time is that of another frame. */
static bool insert(struct frame_order *order, struct ordered_frame frame)
{
    size_t place = order->count;

    while (place > 0 && order->ahead[place - 1].pts >= frame.pts)
        place--;
    if (place < order->count && order->ahead[place].pts == frame.pts)
        return false;
    memmove(order->ahead + place + 1, order->ahead + place, (order->count - place) * sizeof frame);
    order->ahead[place] = frame;
    order->count++;
    return true;
}

/* Looks at the next packet of the queue. Returns an enum order_state, or -1. */
static int examine(struct frame_order *order)
{
    const struct packet_queue *packets = &order->packets;
    const AVCodecParameters *codec = packets->stream->codecpar;
    const struct queued_packet *entry =
        packet_queue_at(packets, order->examined - packets->removed);
    const AVPacket *packet = entry->packet;
    struct ordered_frame frame = {packet_queue_pts(packets, packet), packet->duration,
                                  order->examined++};

    order->last_dts = packet->dts;
    order->group_bytes += (uint64_t)packet->size + PACKET_ALLOWANCE;
    if (!entry->is_exact || order->group_bytes > LARGEST_GROUP)
        return ORDER_UNCERTAIN;
    if (packet->flags & AV_PKT_FLAG_DISCARD ||
        (order->skips_leading && frame.pts <= order->last_pts))
        return ORDER_READY;
    if (frame.pts <= order->last_pts || (codec->video_delay == 0 && !entry->is_latest))
        return ORDER_UNCERTAIN;

    int is_entry = entry->is_latest && packet->flags & AV_PKT_FLAG_KEY
                       ? seeker_is_entry_point(&order->seeker, codec, packet)
                       : 0;
    if (is_entry < 0)
        return -1;
    frame.is_entry = is_entry;
    if (is_entry)
        order->group_bytes = 0;
    return insert(order, frame) ? ORDER_READY : ORDER_UNCERTAIN;
}

int frame_order_fill(struct frame_order *order)
{
    struct packet_queue *packets = &order->packets;
    int state = ORDER_READY;

    while (state == ORDER_READY && !is_settled(order)) {
        if (order->examined < packets->removed + packets->length)
            state = examine(order);
        else if (packets->ended)
            break;
        else if (sound_size(&packets->sound) > SOUND_TAG_LIMIT)
            state = ORDER_SOUND;
        else if (packet_queue_read(packets) < 0)
            state = -1;
    }
    /* If frames are reordered and the packets' times do not show it, those times are wrong. */
    if (state == ORDER_READY && packets->stream->codecpar->video_delay > 0 &&
        !packets->has_reordering)
        return ORDER_UNCERTAIN;
    return state;
}

void frame_order_take(struct frame_order *order)
{
    order->last_pts = order->ahead[0].pts;
    order->skips_leading = false;
    order->number++;
    memmove(order->ahead, order->ahead + 1, --order->count * sizeof *order->ahead);
}

int frame_order_seek(struct frame_order *order, int64_t number)
{
    struct packet_queue *packets = &order->packets;
    struct seek_target target = {.time = INT64_MAX, .number = number};
    struct seek_result key;
    int moved = seek_forward(&order->seeker, packets, target, &key);

    if (moved <= 0)
        return moved < 0 ? -1 : 1;
    if (key.number < order->number)
        return 0;
    order->count = 0;
    order->number = key.number;
    order->examined = packets->removed;
    order->last_pts = key.pts - 1;
    order->skips_leading = true;
    order->group_bytes = 0;
    return 1;
}

void frame_order_free(struct frame_order *order)
{
    seeker_free(&order->seeker);
    packet_queue_free(&order->packets);
}
