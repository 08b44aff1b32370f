/* Several cameras as one source, frame by frame: the next record is always that of the camera that
 * is earliest, to the nearest frame of the fastest. Prints a warning if the cameras differ in rate
 * or length. */
#ifndef IO_CAMERAS_H
#define IO_CAMERAS_H

#include "format/format.h"
#include "io/named_cameras.h"

enum camera_order {
    CAMERAS_BY_TIME,
    CAMERAS_IN_TURN, /* all of one, then all of the next */
};

/* The operands begin with the paths of `named`, which may be NULL. Each other operand is a camera
 * that is named by its stem, but all images together are one, named as the folder of the first. If
 * that makes a single camera, and none is named, its records are left as they are. It applies no
 * offsets. The arguments
 * must outlive the source. */
MUST_CHECK struct source *cameras_open(const struct named_cameras *named, char *const *operands,
                                       size_t count, const struct read_options *options);

/* The same, but every record has `camera`, and `frame` and any `time` are those of the common clock
 * after the offsets, which leave out frames before 0. A rig's clocks count only for
 * CAMERAS_BY_TIME. A slower camera skips numbers, and one of variable rate may repeat one. */
MUST_CHECK struct source *cameras_open_on_clock(const struct named_cameras *named,
                                                char *const *operands, size_t count,
                                                const struct read_options *options,
                                                enum camera_order order);

/* As cameras_open, for cameras that were started by hand: every record has `camera`, and there is
 * no warning about rates or lengths. */
MUST_CHECK struct source *cameras_open_unsynchronised(char *const *operands, size_t count,
                                                      const struct read_options *options);

/* The cameras share the threads, but each has enough to decode while the others are read. */
unsigned cameras_share_threads(unsigned threads, size_t cameras);

/* For such a source once it has given an item: a camera's name, or NULL after the last. */
const char *cameras_name(const struct source *cameras, size_t index);

/* Likewise: the two integers of the fastest camera's `rate`, or zeros. */
const int64_t *cameras_rate(const struct source *cameras);

#endif
