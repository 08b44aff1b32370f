/* Nearest neighbours by an implicit k-d tree: the tree is just an ordering of the array of
 * points. */
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include <stddef.h>

#include "base/vector.h"

/* The caller sets the first two. */
struct landmark {
    struct vector place; /* finite */
    size_t index;
    unsigned axis; /* along which it splits its subtree */
};

struct neighbour {
    size_t index;
    double distance;
};

void nearest_arrange(struct landmark *landmarks, size_t count);

/* Lists up to `most` (not 0) of the arranged landmarks, nearest first, and returns how many. */
size_t nearest_find(const struct landmark *landmarks, size_t count, struct vector place,
                    struct neighbour *found, size_t most);

#endif
