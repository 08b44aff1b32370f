/* Gives frames their `camera`, `frame` and `time` tags on the way in. A format's reader sets only
 * what its file states. operand.c then numbers the frames of one operand, and cameras.c those of
 * one camera of the command line, each by one of these rules. */
#ifndef IO_NUMBERING_H
#define IO_NUMBERING_H

#include "stream/tags.h"

enum numbering_rule {
    NUMBERING_NONE,      /* keeps the tags as they are */
    NUMBERING_FILL_IN,   /* gives `camera` and the record's position to a record that lacks them */
    NUMBERING_BY_COUNT,  /* replaces the tags by those two: for a folder */
    NUMBERING_AS_LISTED, /* replaces them by the entry of `listed` for the record's file */
    NUMBERING_CONTINUE,  /* renames the camera, and shifts the frame numbers and times of each file
                          * to follow those of the file before */
};

/* The camera and the frame number of an image in a metadata.json. */
struct frame_label {
    int64_t camera;
    int64_t frame;
};

/* Where a record lies in a list of files. All zero is right for a single file. */
struct file_position {
    size_t file;     /* the index of its file */
    int64_t skipped; /* images that --skip-bad has skipped before it; each keeps its frame number */
};

/* Set the first three as the rule needs, and leave the rest zero. The pointers are borrowed. */
struct numbering {
    enum numbering_rule rule;
    const char *camera;
    const struct frame_label *listed; /* one for each file */

    int64_t records;
    int64_t file_records; /* of the current file */
    struct file_position position;

    /* For NUMBERING_CONTINUE. */
    char *file_camera; /* the camera tag that the current file began with, or "" */
    int64_t last_frame;
    int64_t last_time;
    int64_t frame_shift;
    int64_t time_shift;
};

/* Call this for every record, in order. */
MUST_CHECK int numbering_apply(struct numbering *numbering, struct file_position position,
                               struct tags *tags);

void numbering_free(struct numbering *numbering);

#endif
