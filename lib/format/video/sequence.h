/* The frames that a writer of video is given: checks that they belong together, and times them. */
#ifndef FORMAT_SEQUENCE_H
#define FORMAT_SEQUENCE_H

#include "format/video/timeline.h"

/* Set the first four members, and leave the others zero. */
struct sequence {
    const struct write_options *options;
    const char *output_name;
    const char *format_name;
    bool holds_sound;

    uint64_t frames;
    struct clip clip;
    struct tags tags; /* of the first frame, which describe the video */
    struct timeline timeline;
    bool warned_of_difference;
    bool warned_of_sound;
};

/* Takes a record. If it is sound, this sets *is_frame to false and leaves *timing alone. */
MUST_CHECK int sequence_add(struct sequence *sequence, const struct record *record, bool *is_frame,
                            struct frame_timing *timing);

/* Whether the sound that comes with the frames is wanted: --audio does not replace it. */
bool sequence_keeps_sound(const struct sequence *sequence);

/* The FILE of --audio, or NULL. */
const char *sequence_sound_file(const struct sequence *sequence);

/* Warns, the first time only, that sound is left out. */
PRINTF_LIKE(2, 3) void sequence_drop_sound(struct sequence *sequence, const char *reason, ...);

void sequence_free(struct sequence *sequence);

#endif
