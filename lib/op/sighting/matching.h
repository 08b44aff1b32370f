/* Decides which patches of one frame are of the same object.
 *
 * A ghost lies where lines of sight to different objects cross. So candidates are taken in turn,
 * those that most cameras agree on first, and each claims its patches. One that finds fewer than
 * two left is explained by the others, or by noise. */
#ifndef OP_MATCHING_H
#define OP_MATCHING_H

#include "op/sighting/triangulate.h"

struct match {
    struct vector point;
    size_t first_link;
    size_t link_count;
};

/* What has become of a sighting. */
struct claim {
    size_t count;     /* of the matches that have it */
    size_t match;     /* the first of them */
    double certainty; /* the sighting's own, or more if the other cameras confirm it */
    bool is_fragment; /* it lies within a much larger patch */
};

/* All zero is ready for use. */
struct matching {
    struct buffer matches; /* the likeliest first */
    struct buffer links;   /* of size_t: places among the sightings, one for each camera at most */
    struct buffer claims;  /* one for each sighting */

    /* The rest belongs to matching.c. */
    struct buffer candidates;
    struct buffer displaced;
};

/* A match outside the grid is less likely than one inside. */
MUST_CHECK int matching_run(struct matching *matching, const struct buffer *sightings,
                            const struct voxel_grid *grid);
void matching_free(struct matching *matching);

static inline size_t matching_count(const struct matching *matching)
{
    return matching->matches.size / sizeof(struct match);
}

static inline const size_t *matching_links(const struct matching *matching,
                                           const struct match *match)
{
    return (const size_t *)(const void *)matching->links.data + match->first_link;
}

#endif
