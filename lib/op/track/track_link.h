/* Data association: decides which detections of a frame continue which tracks.
 *
 * In the first round, confirmed tracks take detections within the gates around their predictions.
 * In the second, the other tracks share what is left: new tracks, and those whose object has
 * swerved. Each round is an optimal assignment. Each remaining detection begins a new track. */
#ifndef OP_TRACK_LINK_H
#define OP_TRACK_LINK_H

#include "base/assignment.h"
#include "base/pool.h"
#include "op/track/track_window.h"

struct link_limits {
    double max_speed; /* in world units a second; 0 for none */
    uint64_t max_gap; /* frames in a row that a track may miss */
};

/* Set the first two, and leave the rest zero. */
struct linker {
    struct link_limits limits;
    struct pool *pool;              /* or NULL */
    struct buffer tracks;           /* those that may continue */
    struct buffer detection_states; /* of the detections */
    struct assignment assignment;
};

/* For a detection that continues no track. The caller chooses the numbers of tracks. */
#define LINK_NEW SIZE_MAX

/* Links the first frame of the window. Sets owners[i] to the number of the track that detection i
 * continues, or LINK_NEW. The caller then begins a track for each of those. */
MUST_CHECK int linker_link(struct linker *linker, const struct track_window *window,
                           size_t *owners);
MUST_CHECK int linker_begin(struct linker *linker, const struct detection *first, size_t number);

/* Whether a track that was last seen in frame `last` can continue in `frame`. */
static inline bool link_gap_allowed(const struct link_limits *limits, int64_t last, int64_t frame)
{
    return frame <= last || (uint64_t)(frame - last) - 1 <= limits->max_gap;
}

void linker_free(struct linker *linker);

#endif
