/* The sound of a video that is being written: that of its frames, or that of --audio FILE. */
#ifndef FORMAT_FFMPEG_SOUNDTRACK_H
#define FORMAT_FFMPEG_SOUNDTRACK_H

#include "format/ffmpeg/ffmpeg_sound.h"
#include "format/ffmpeg/ffmpeg_track_writer.h"

/* All zero may be freed. Track N of the output continues with track N of each further segment. */
struct soundtrack {
    struct sequence *sequence;
    struct ffmpeg_output *file;
    struct sound_file *replacement;
    bool replacement_ended;

    struct sound incoming;  /* the tracks of the current segment */
    struct tags source;     /* its tag of that name */
    struct sound_span span; /* and where it lies, once a frame of it has come */
    size_t described;       /* of those tracks, how many their writers have been told of */
    bool waits_for_frame;

    struct track_writer **writers;
    size_t count;
};

/* Both pointers are kept. */
MUST_CHECK int soundtrack_open(struct soundtrack *soundtrack, struct sequence *sequence,
                               struct ffmpeg_output *file);

/* One of these is called for each record. */
MUST_CHECK int soundtrack_add_frame(struct soundtrack *soundtrack, const struct tags *tags,
                                    const struct frame_timing *timing);
MUST_CHECK int soundtrack_add_record(struct soundtrack *soundtrack, const struct record *record,
                                     const void *payload);

/* After the last record: the video ends at that time. */
void soundtrack_end(struct soundtrack *soundtrack, double time);

/* Adds the tracks that are known so far to the file. Later ones are dropped, with a warning. */
MUST_CHECK int soundtrack_add_streams(struct soundtrack *soundtrack, bool is_complete);

/* These write the sound that starts by that time, and all the rest. */
MUST_CHECK int soundtrack_write_until(struct soundtrack *soundtrack, double time);
MUST_CHECK int soundtrack_finish(struct soundtrack *soundtrack);

void soundtrack_free(struct soundtrack *soundtrack);

#endif
