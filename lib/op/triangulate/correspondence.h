/* Decides which lines of sight of one instant are of one object. */
#ifndef OP_CORRESPONDENCE_H
#define OP_CORRESPONDENCE_H

#include "op/triangulate/samples.h"

/* An object at an instant, as two cameras or more saw it. */
struct world_point {
    struct estimate estimate;
    size_t instant;
    size_t first_member;
    size_t views;
    size_t object; /* see identities.h */
};

/* All zero is empty. */
struct world_points {
    struct buffer points;  /* struct world_point */
    struct buffer members; /* pointers to their segments, those of each in order of camera */
};

static inline struct world_point *world_points_of(const struct world_points *points, size_t *count)
{
    *count = points->points.size / sizeof(struct world_point);
    return (void *)points->points.data;
}

static inline const struct segment *const *members_of(const struct world_points *points,
                                                      const struct world_point *point)
{
    return (const struct segment *const *)(void *)points->members.data + point->first_member;
}

/* Appends the points of all instants, in their order. */
MUST_CHECK int correspondence_find(struct world_points *found, const struct samples *samples,
                                   bool labels_fit);

void world_points_free(struct world_points *points);

#endif
