/* What each camera saw move, as tracks in its images: from footage, or from tables of points. */
#ifndef OP_IMAGE_TRACKS_H
#define OP_IMAGE_TRACKS_H

#include "format/format.h"

struct image_point {
    double time; /* the camera's own: in seconds, or in frames if the camera has no `frame_rate` */
    double pixel[2];
    double size; /* the object's width in pixels, or 0 if that is not known */
};

/* One object or body part in one camera. It may have gaps, and after a long one it may be another
 * object. Several tracks may have one label. */
struct image_track {
    char *label;                /* the body part, or the table's `track`; NULL if it has neither */
    struct image_point *points; /* at least one, finite, by strictly ascending time */
    size_t count;
};

struct camera_tracks {
    char *name;
    char *file_stem; /* of a table that holds this camera alone, or NULL */
    size_t width;    /* of its upright frames, or 0 for a table */
    size_t height;
    double frame_rate;    /* nominal, in frames a second; 0 if it has only frame numbers */
    double period;        /* the usual step from one of its times to the next */
    bool on_common_clock; /* its times are not its own: vmotion has synchronised them */
    struct image_track *tracks;
    size_t count;
};

/* All zero is empty. */
struct image_tracks {
    struct camera_tracks *cameras; /* in the order of the operands, but all footage together */
    size_t count;
};

/* An operand is a camera's footage or a table; none is standard input. Points without a track are
 * linked into tracks, and false detections may remain as short ones. Free the result even after a
 * failure. */
MUST_CHECK int image_tracks_read(struct image_tracks *tracks, char *const *operands, size_t count,
                                 const struct read_options *options, unsigned threads);

void image_tracks_free(struct image_tracks *tracks);

#endif
