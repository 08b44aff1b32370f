/* Between the sound tracks of FFmpeg and those of format/video/sound.h. */
#ifndef FORMAT_FFMPEG_SOUND_H
#define FORMAT_FFMPEG_SOUND_H

#include "format/ffmpeg/ffmpeg_demuxer.h"
#include "format/video/sound.h"

/* Adds a track to `sound`, which has none, for each sound stream, and has the demuxer read it.
 */
MUST_CHECK int sound_add_streams(struct sound *sound, struct demuxer *demuxer);

/* Adds a packet of one of those streams to its track. */
MUST_CHECK int sound_add_demuxed(struct sound *sound, const AVPacket *packet);

/* Describes a track in parameters that are still as FFmpeg made them. A codec that FFmpeg does not
 * know is AV_CODEC_ID_NONE. Values that do not fit are an error. */
MUST_CHECK int sound_track_parameters(const struct sound_track *track,
                                      AVCodecParameters *parameters, AVRational *time_base);

/* Gives the tag `packet-setup`, of sound or of video, to parameters that have no extradata. */
MUST_CHECK int codec_copy_setup(const struct tags *tags, AVCodecParameters *parameters);

/* The sound tracks of a sound file or a video. Callers may read `sound` and remove its packets. */
struct sound_file {
    struct sound sound;
    struct input *input;
    struct demuxer *demuxer;
    AVPacket *packet;
};

/* Fails if the file has no sound. Errors name it. */
MUST_CHECK struct sound_file *sound_file_open(const char *path);

/* Adds one packet to its track and returns 1; or returns 0 at the end, or -1. Errors name the file.
 */
MUST_CHECK int sound_file_read(struct sound_file *file);

void sound_file_close(struct sound_file *file);

#endif
