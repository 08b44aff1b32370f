#include "format/ffmpeg/ffmpeg_soundtrack.h"

#include <math.h>
#include <stdlib.h>

int soundtrack_open(struct soundtrack *soundtrack, struct sequence *sequence,
                    struct ffmpeg_output *file)
{
    const char *path = sequence_sound_file(sequence);

    *soundtrack = (struct soundtrack){
        .sequence = sequence,
        .file = file,
        .span = {.end = INFINITY},
        .waits_for_frame = true,
    };
    if (!path || !sequence->holds_sound)
        return 0;
    soundtrack->replacement = sound_file_open(path);
    return soundtrack->replacement ? 0 : -1;
}

static bool keeps_sound(const struct soundtrack *soundtrack)
{
    return soundtrack->sequence->holds_sound && sequence_keeps_sound(soundtrack->sequence);
}

static int add_writer(struct soundtrack *soundtrack)
{
    struct track_writer **writers =
        reallocarray(soundtrack->writers, soundtrack->count + 1, sizeof(struct track_writer *));

    if (!writers)
        return fail_memory();
    soundtrack->writers = writers;
    writers[soundtrack->count] = track_writer_new(soundtrack->sequence, soundtrack->file);
    if (!writers[soundtrack->count])
        return -1;
    soundtrack->count++;
    return 0;
}

/* Moves the packets that have come to the writers. */
static int hand_over(struct soundtrack *soundtrack, struct sound *sound)
{
    for (size_t i = 0; i < sound->count; i++) {
        if (i == soundtrack->count && add_writer(soundtrack) < 0)
            return -1;
        if (i == soundtrack->described) {
            if (track_writer_add_part(soundtrack->writers[i], &sound->tracks[i], soundtrack->span) <
                0)
                return -1;
            soundtrack->described++;
        }
        if (track_writer_take_packets(soundtrack->writers[i], &sound->tracks[i]) < 0)
            return -1;
    }
    return 0;
}

static void set_span(struct soundtrack *soundtrack, struct sound_span span)
{
    soundtrack->span = span;
    for (size_t i = 0; i < soundtrack->described; i++)
        track_writer_move_part(soundtrack->writers[i], span);
}

static void end_span(struct soundtrack *soundtrack, double time)
{
    struct sound_span span = soundtrack->span;

    span.end = fmin(span.end, time);
    set_span(soundtrack, span);
}

/* Sound that outlasts its frames must give way to that of the next segment. */
static void end_segment(struct soundtrack *soundtrack, double time)
{
    end_span(soundtrack, time);
    sound_free(&soundtrack->incoming);
    soundtrack->described = 0;
    soundtrack->waits_for_frame = true;
    soundtrack->span = (struct sound_span){.offset = time, .start = time, .end = INFINITY};
}

static bool has_reached(const struct sound *sound, double time)
{
    for (size_t i = 0; i < sound->count; i++) {
        const struct sound_track *track = &sound->tracks[i];

        if (track->next_pts == SOUND_NO_TIME ||
            (double)sound_time(track, track->next_pts) < time * NANOSECONDS)
            return false;
    }
    return true;
}

static int read_replacement(struct soundtrack *soundtrack, double time)
{
    struct sound *sound = &soundtrack->replacement->sound;

    while (!soundtrack->replacement_ended && !has_reached(sound, time)) {
        int status = sound_file_read(soundtrack->replacement);

        if (status < 0 || hand_over(soundtrack, sound) < 0)
            return -1;
        soundtrack->replacement_ended = status == 0;
    }
    return 0;
}

int soundtrack_add_frame(struct soundtrack *soundtrack, const struct tags *tags,
                         const struct frame_timing *timing)
{
    if (soundtrack->replacement)
        return read_replacement(soundtrack, timing->start + timing->duration);
    if (!keeps_sound(soundtrack))
        return 0;
    if (timing->starts_segment) {
        if (!soundtrack->waits_for_frame)
            end_segment(soundtrack, timing->segment_start);
        set_span(soundtrack, (struct sound_span){timing->offset, timing->segment_start, INFINITY});
        soundtrack->waits_for_frame = false;
        if (tags_adopt(&soundtrack->source, tags, "source") < 0)
            return -1;
    }
    if (timing->in_step)
        return sound_add_tag(&soundtrack->incoming, tags) < 0
                   ? -1
                   : hand_over(soundtrack, &soundtrack->incoming);
    if (soundtrack->described > 0 || tags_has(tags, SOUND_TAG))
        sequence_drop_sound(soundtrack->sequence, "--fps changes the speed of the frames");
    end_span(soundtrack, soundtrack->span.start);
    return 0;
}

int soundtrack_add_record(struct soundtrack *soundtrack, const struct record *record,
                          const void *payload)
{
    if (!keeps_sound(soundtrack))
        return 0;
    if (!soundtrack->waits_for_frame && !tags_agree(&record->tags, &soundtrack->source, "source"))
        end_segment(soundtrack, timeline_end(&soundtrack->sequence->timeline));
    if (sound_add_payload(&soundtrack->incoming, record, payload) < 0)
        return -1;
    return hand_over(soundtrack, &soundtrack->incoming);
}

void soundtrack_end(struct soundtrack *soundtrack, double time)
{
    if (soundtrack->replacement)
        end_span(soundtrack, time);
}

int soundtrack_add_streams(struct soundtrack *soundtrack, bool is_complete)
{
    for (size_t i = 0; i < soundtrack->count; i++) {
        if (track_writer_add_stream(soundtrack->writers[i], is_complete) < 0)
            return -1;
    }
    return 0;
}

int soundtrack_write_until(struct soundtrack *soundtrack, double time)
{
    for (size_t i = 0; i < soundtrack->count; i++) {
        if (track_writer_write_until(soundtrack->writers[i], time) < 0)
            return -1;
    }
    return 0;
}

int soundtrack_finish(struct soundtrack *soundtrack)
{
    for (size_t i = 0; i < soundtrack->count; i++) {
        if (track_writer_finish(soundtrack->writers[i]) < 0)
            return -1;
    }
    return 0;
}

void soundtrack_free(struct soundtrack *soundtrack)
{
    for (size_t i = 0; i < soundtrack->count; i++)
        track_writer_free(soundtrack->writers[i]);
    free(soundtrack->writers);
    sound_file_close(soundtrack->replacement);
    sound_free(&soundtrack->incoming);
    tags_free(&soundtrack->source);
}
