#include "format/ffmpeg/ffmpeg_spool.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#include "base/io.h"

#define MEMORY_LIMIT (4 * MIB)

/* A packet is stored as this, its data, and for each item of side data a head and its bytes. */
struct packet_head {
    int64_t pts;
    int64_t dts;
    int64_t duration;
    int size;
    int flags;
    int stream_index;
    int side_data_count;
};

struct side_data_head {
    uint64_t type;
    uint64_t size;
};

/* Where that fails, the spill makes its file in $TMPDIR. */
static void open_beside_output(struct packet_spool *spool)
{
    char path[PATH_MAX];

    if (!spool->beside->hidden || !io_descriptor_path(spool->beside->fd, path))
        return;

    int fd = open(dirname(path), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    output_init(&spool->spill.output, fd, spool->beside->name);
    spool->spill.opened = true;
}

static int move_to_file(struct packet_spool *spool)
{
    struct spill_range range;

    if (!spool->spill.opened)
        open_beside_output(spool);
    if (spill_begin(&spool->spill, &range) < 0 ||
        output_write(&spool->spill.output, spool->memory.data + spool->memory_taken,
                     spool->memory.size - spool->memory_taken) < 0)
        return -1;
    spool->memory.size = spool->memory_taken = 0;
    return spill_end(&spool->spill, &range);
}

int packet_spool_push(struct packet_spool *spool, const AVPacket *packet)
{
    const struct packet_head head = {
        packet->pts,   packet->dts,          packet->duration,        packet->size,
        packet->flags, packet->stream_index, packet->side_data_elems,
    };
    struct buffer *memory = &spool->memory;

    if ((memory->size >= MEMORY_LIMIT && move_to_file(spool) < 0) ||
        buffer_append(memory, &head, sizeof head) < 0 ||
        buffer_append(memory, packet->data, (size_t)packet->size) < 0)
        return -1;
    for (int i = 0; i < packet->side_data_elems; i++) {
        const AVPacketSideData *side = &packet->side_data[i];
        const struct side_data_head side_head = {side->type, side->size};

        if (buffer_append(memory, &side_head, sizeof side_head) < 0 ||
            buffer_append(memory, side->data, side->size) < 0)
            return -1;
    }
    spool->count++;
    return 0;
}

/* A packet lies wholly in the file or wholly in memory. */
static int take(struct packet_spool *spool, void *data, size_t size)
{
    if (spool->spill_taken < spool->spill.output.size) {
        spool->spill_taken += size;
        return io_read_at(spool->spill.output.fd, data, size, spool->spill_taken - size);
    }
    if (size > 0)
        memcpy(data, spool->memory.data + spool->memory_taken, size);
    spool->memory_taken += size;
    if (spool->memory_taken == spool->memory.size)
        spool->memory.size = spool->memory_taken = 0;
    return 0;
}

static int take_side_data(struct packet_spool *spool, AVPacket *packet)
{
    struct side_data_head head;

    if (take(spool, &head, sizeof head) < 0)
        return -1;

    uint8_t *data =
        ffmpeg.av_packet_new_side_data(packet, (enum AVPacketSideDataType)head.type, head.size);
    return data ? take(spool, data, head.size) : fail_memory();
}

int packet_spool_pop(struct packet_spool *spool, AVPacket *packet)
{
    struct packet_head head;

    if (take(spool, &head, sizeof head) < 0)
        return -1;
    if (ffmpeg.av_new_packet(packet, head.size) < 0)
        return fail_memory();
    packet->pts = head.pts;
    packet->dts = head.dts;
    packet->duration = head.duration;
    packet->flags = head.flags;
    packet->stream_index = head.stream_index;
    if (take(spool, packet->data, (size_t)head.size) < 0)
        return -1;
    for (int i = 0; i < head.side_data_count; i++) {
        if (take_side_data(spool, packet) < 0)
            return -1;
    }
    spool->count--;

    uint64_t spare = size_round_down(spool->spill_taken - spool->spill_freed, MEMORY_LIMIT);
    if (spare > 0)
        spill_discard(&spool->spill, (struct spill_range){spool->spill_freed, spare});
    spool->spill_freed += spare;
    return 0;
}

void packet_spool_free(struct packet_spool *spool)
{
    spill_free(&spool->spill);
    buffer_free(&spool->memory);
}
