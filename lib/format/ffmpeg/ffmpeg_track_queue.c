#include "format/ffmpeg/ffmpeg_track_queue.h"

#include <stdlib.h>

#include "format/ffmpeg/ffmpeg_sound.h"

void track_queue_free(struct track_queue *queue)
{
    for (size_t i = 0; i < queue->part_count; i++)
        ffmpeg.avcodec_parameters_free(&queue->parts[i].parameters);
    free(queue->parts);
    packet_spool_free(&queue->spool);
    ffmpeg.av_packet_free(&queue->next);
}

int track_queue_add_part(struct track_queue *queue, const struct sound_track *track,
                         struct sound_span span)
{
    const char *language = tags_text(&track->tags, "packet-language");
    struct track_part *parts = reallocarray(queue->parts, queue->part_count + 1, sizeof *parts);

    if (!parts)
        return fail_memory();
    queue->parts = parts;
    if (language && !*queue->language.text)
        snprintf(queue->language.text, sizeof queue->language.text, "%s", language);

    struct track_part *part = &parts[queue->part_count++];
    *part = (struct track_part){.parameters = ffmpeg.avcodec_parameters_alloc(), .span = span};
    if (!part->parameters)
        return fail_memory();
    return sound_track_parameters(track, part->parameters, &part->time_base);
}

int track_queue_push(struct track_queue *queue, const struct sound_track *track)
{
    uint8_t *data = track->data.data;

    for (size_t i = 0; i < track->count; data += track->packets[i++].size) {
        const struct sound_packet *given = &track->packets[i];
        const AVPacket packet = {
            .pts = given->pts,
            .dts = given->pts,
            .duration = given->duration,
            .data = data,
            .size = (int)given->size,
            .stream_index = (int)queue->part_count - 1,
            .flags = given->flags & SOUND_KEY ? AV_PKT_FLAG_KEY : 0,
        };

        if (given->size > INT32_MAX / 2)
            return fail("found a packet of sound of more than a gigabyte");
        if (packet_spool_push(&queue->spool, &packet) < 0)
            return -1;
    }
    return 0;
}

const struct track_part *track_queue_part(const struct track_queue *queue)
{
    return &queue->parts[queue->next->stream_index];
}

double track_queue_start(const struct track_queue *queue)
{
    const struct track_part *part = track_queue_part(queue);

    return (double)queue->next->pts * av_q2d(part->time_base) + part->span.offset;
}

double track_queue_duration(const struct track_queue *queue)
{
    return (double)queue->next->duration * av_q2d(track_queue_part(queue)->time_base);
}
