/* Bare frames from ffmpeg say nothing about themselves. Its showinfo filter logs the time, size and
 * pixel format of each before the frame is written, and this reads that log. */
#ifndef FORMAT_SHOWINFO_H
#define FORMAT_SHOWINFO_H

#include "format/video/clip.h"

struct showinfo {
    /* Set this to the filter's name. Tags of the file are logged too, and must not be mistaken for
     * its lines. */
    char name[32];

    struct clip clip;  /* as of the last frame */
    struct ratio tick; /* the unit of `ticks`, in seconds */
    int64_t ticks;
    bool has_time;
    uint64_t frames; /* described so far, in full */
    double duration; /* of the file in seconds, or 0 */
    bool cut_off;
    bool damaged;             /* ffmpeg has concealed errors */
    const char *other_matrix; /* ffmpeg's name for one that no tag stands for, or NULL */

    bool configured;
    bool has_stream;
    bool in_frame;
    bool is_full_range; /* by the name of its pixel format */
    enum chroma_siting siting;
};

/* The pixel formats that can be read, for ffmpeg's format filter. */
MUST_CHECK int showinfo_list_formats(struct buffer *list);

/* Takes the next line of the log. */
MUST_CHECK int showinfo_take(struct showinfo *info, const char *line);

#endif
