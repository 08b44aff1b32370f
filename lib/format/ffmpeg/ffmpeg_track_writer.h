/* Writes one track of sound, which has a part for each segment of the video that has sound.
 *
 * A single part is copied if the container allows. Otherwise the parts are encoded again, with
 * silence between them, since compressed sound can be joined only to the nearest packet. */
#ifndef FORMAT_FFMPEG_TRACK_WRITER_H
#define FORMAT_FFMPEG_TRACK_WRITER_H

#include "format/ffmpeg/ffmpeg_output.h"
#include "format/ffmpeg/ffmpeg_transcoder.h"
#include "format/video/sequence.h"
#include "format/video/sound.h"

struct track_writer;

/* Both pointers are kept. */
MUST_CHECK struct track_writer *track_writer_new(struct sequence *sequence,
                                                 struct ffmpeg_output *file);
void track_writer_free(struct track_writer *writer);

MUST_CHECK int track_writer_add_part(struct track_writer *writer, const struct sound_track *track,
                                     struct sound_span span);

/* These two are for the latest part. The second leaves the track without packets. */
void track_writer_move_part(struct track_writer *writer, struct sound_span span);
MUST_CHECK int track_writer_take_packets(struct track_writer *writer, struct sound_track *track);

/* Adds the track to the file, unless it cannot be written, or is complete and empty. */
MUST_CHECK int track_writer_add_stream(struct track_writer *writer, bool is_complete);

MUST_CHECK int track_writer_write_until(struct track_writer *writer, double time);
MUST_CHECK int track_writer_finish(struct track_writer *writer);

#endif
