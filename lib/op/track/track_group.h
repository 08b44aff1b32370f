/* Tracks among the detections that share one space: the world, or one camera's images. */
#ifndef OP_TRACK_GROUP_H
#define OP_TRACK_GROUP_H

#include "op/track/length_filter.h"
#include "op/track/point_table.h"
#include "op/track/smoother.h"

struct track_settings {
    struct link_limits limits;
    uint64_t min_length;
    bool smooth;
    struct pool *pool; /* or NULL */
};

/* What all groups share. Set the first, and leave the rest zero. */
struct track_results {
    struct track_settings settings;
    struct buffer rows; /* struct track_row: those of each group are in frame order */
    uint64_t tracks;
    uint64_t detections;
    bool warned_of_times;
};

struct track_group;

/* Borrows `results`, and appends rows to it as they become known. */
MUST_CHECK struct track_group *track_group_new(struct track_results *results, unsigned dimensions,
                                               uint32_t camera);
void track_group_free(struct track_group *group);

MUST_CHECK int track_group_add(struct track_group *group, const struct point_row *row);

/* Says that no detection before `frame` is still to come. INT64_MAX is the end. */
MUST_CHECK int track_group_advance(struct track_group *group, int64_t frame);

#endif
