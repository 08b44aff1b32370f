/* Nearest neighbours among points in three dimensions, by a k-d tree with large, indexed leaves. */
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include "base/buffer.h"
#include "base/vector.h"

/* All zero is empty. It keeps its memory from one set of points to the next. */
struct nearest_tree {
    struct buffer points;
    struct buffer splits;
    struct buffer leaves;
};

struct neighbour {
    size_t index;
    double distance;
};

/* Copies the points, which are finite. */
MUST_CHECK int nearest_build(struct nearest_tree *tree, const struct vector *points, size_t count);

/* Lists up to `most` (not 0) of the points that are at most `radius` from a place, and returns how
 * many. The nearest is first. Among up to 256 points, a tie goes to the earlier. A small radius
 * saves time. */
size_t nearest_find(const struct nearest_tree *tree, const struct vector *place, double radius,
                    struct neighbour *found, size_t most);

void nearest_free(struct nearest_tree *tree);

#endif
