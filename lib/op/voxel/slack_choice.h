/* The slack that one frame needs. */
#ifndef OP_SLACK_CHOICE_H
#define OP_SLACK_CHOICE_H

#include "camera/coverage.h"
#include "op/sighting/matching.h"

#define SLACK_LEAST 1.0

/* All zero is ready for use. */
struct slack_choice {
    double slack;
    struct box objects; /* around the places in the grid where lines of sight meet */
    bool all_matched;   /* too few cameras have other patches to agree on anything else */
    bool all_outside;   /* lines of sight meet, but none within the grid */

    /* The rest belongs to slack_choice.c. */
    struct buffer sightings;
    struct matching matching;
};

/* SLACK_LEAST, unless patches that then find no partner meet in `views` cameras with more, up to
 * `most`. The margins of the sightings are for a slack of 0. */
MUST_CHECK int slack_choose(struct slack_choice *choice, const struct buffer *sightings,
                            size_t views, double most, const struct voxel_grid *grid);
void slack_choice_free(struct slack_choice *choice);

#endif
