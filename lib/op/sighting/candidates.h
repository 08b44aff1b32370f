/* The sets of patches, one of each of some cameras, that could be of one object.
 *
 * Each patch is paired with those along its epipolar line in the next few cameras. A pair is joined
 * by the patches of the others that lie at the same depth. */
#ifndef OP_CANDIDATES_H
#define OP_CANDIDATES_H

#include "op/sighting/triangulate.h"

/* So that the cost grows with the cameras, and not with their pairs. */
enum {
    CANDIDATE_MOST_VIEWS = 8
};

struct candidate {
    struct vector point;
    size_t count;
    size_t links[CANDIDATE_MOST_VIEWS]; /* places among the sightings, ascending */
    double score;                       /* left to the caller */
};

/* Replaces `candidates`. A set is followed by its subsets that lack its first patches. */
MUST_CHECK int candidates_find(struct buffer *candidates, const struct sighting *sightings,
                               size_t count);

#endif
