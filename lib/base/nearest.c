#include "base/nearest.h"

#include <stdlib.h>

/* Up to this many, looking at each is faster than descending. */
enum {
    LEAF_SIZE = 12
};

struct query {
    struct vector place;
    struct neighbour *found; /* with squared distances */
    size_t count;
    size_t most;
};

static unsigned widest_axis(const struct landmark *landmarks, size_t count)
{
    unsigned widest = 0;
    double greatest = 0;

    for (unsigned axis = 0; axis < 3; axis++) {
        double low = INFINITY;
        double high = -INFINITY;

        for (size_t i = 0; i < count; i++) {
            double at = landmarks[i].place.at[axis];

            low = at < low ? at : low;
            high = at > high ? at : high;
        }
        if (high - low > greatest) {
            greatest = high - low;
            widest = axis;
        }
    }
    return widest;
}

/* Hoare's selection: puts the median in the middle, smaller values before it and larger ones after
 * it. */
static void select_middle(struct landmark *landmarks, size_t count, unsigned axis)
{
    const ptrdiff_t middle = (ptrdiff_t)(count / 2);

    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = landmarks[middle].place.at[axis];
        ptrdiff_t up = low;
        ptrdiff_t down = high;

        while (up <= down) {
            while (landmarks[up].place.at[axis] < pivot)
                up++;
            while (landmarks[down].place.at[axis] > pivot)
                down--;
            if (up > down)
                break;

            struct landmark held = landmarks[up];
            landmarks[up++] = landmarks[down];
            landmarks[down--] = held;
        }
        low = down < middle ? up : low;
        high = middle < up ? down : high;
    }
}

void nearest_arrange(struct landmark *landmarks, size_t count)
{
    if (count <= LEAF_SIZE)
        return;

    size_t middle = count / 2;
    unsigned axis = widest_axis(landmarks, count);
    select_middle(landmarks, count, axis);
    landmarks[middle].axis = axis;
    nearest_arrange(landmarks, middle);
    nearest_arrange(landmarks + middle + 1, count - middle - 1);
}

static double bound(const struct query *query)
{
    return query->count < query->most ? INFINITY : query->found[query->most - 1].distance;
}

static void consider(struct query *query, const struct landmark *landmark)
{
    struct vector offset = vector_minus(landmark->place, query->place);
    double squared = vector_dot(offset, offset);

    if (!(squared < bound(query)))
        return;
    query->count += query->count < query->most;

    size_t at = query->count - 1;
    for (; at > 0 && query->found[at - 1].distance > squared; at--)
        query->found[at] = query->found[at - 1];
    query->found[at] = (struct neighbour){landmark->index, squared};
}

static void descend(struct query *query, const struct landmark *landmarks, size_t count)
{
    if (count <= LEAF_SIZE) {
        for (size_t i = 0; i < count; i++)
            consider(query, &landmarks[i]);
        return;
    }

    const struct landmark *middle = &landmarks[count / 2];
    const struct landmark *halves[] = {landmarks, middle + 1};
    const size_t counts[] = {count / 2, count - count / 2 - 1};
    double beyond = query->place.at[middle->axis] - middle->place.at[middle->axis];
    size_t near = beyond > 0;

    descend(query, halves[near], counts[near]);
    consider(query, middle);
    if (beyond * beyond < bound(query))
        descend(query, halves[1 - near], counts[1 - near]);
}

size_t nearest_find(const struct landmark *landmarks, size_t count, struct vector place,
                    struct neighbour *found, size_t most)
{
    struct query query = {place, found, 0, most};

    descend(&query, landmarks, count);
    for (size_t i = 0; i < query.count; i++)
        found[i].distance = sqrt(found[i].distance);
    return query.count;
}
