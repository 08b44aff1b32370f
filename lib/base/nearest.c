/* Descending a tree mispredicts a branch at each level, so the leaves are large. A leaf cuts each
 * axis into bins, and has a bit set of the points before each bin. Six of those sets give the
 * points in any box, without a branch. */
#include "base/nearest.h"

#include <stdint.h>
#include <string.h>

#include "base/size.h"

enum {
    FEW_POINTS = 6, /* up to this many, looking at each is faster than an index */
    WORD_BITS = 64,
    LEAF_WORDS = 4,
    LEAF_POINTS = LEAF_WORDS * WORD_BITS,
    BINS = 64
};

/* A radius is padded by more than the rounding and the underflow of a squared distance. */
#define PAD_FACTOR (1 + 1e-12)
#define PAD_LENGTH 1e-150

struct point {
    struct vector place;
    size_t index;
};

/* The children of node i are 2i + 1 and 2i + 2, and the leaves are numbered after the splits. */
struct split {
    unsigned axis;
    double at;
};

struct leaf {
    uint64_t before[3][BINS + 1][LEAF_WORDS];
    struct bins {
        double low;
        double high;
        double scale; /* bins in a unit of length */
    } bins[3];
    const struct point *points;
    double reaches[2]; /* the first radius to try for one or two neighbours, and for more */
};

struct box {
    struct vector low;
    struct vector sides;
};

struct query {
    const struct vector *place;
    double radius;           /* padded; it shrinks once `found` is full */
    struct neighbour *found; /* with squared distances */
    size_t count;
    size_t most;
};

static struct box box_around(const struct point *points, size_t count)
{
    struct box box;

    for (unsigned axis = 0; axis < 3; axis++) {
        double low = INFINITY;
        double high = -INFINITY;

        for (size_t i = 0; i < count; i++) {
            double at = points[i].place.at[axis];

            low = at < low ? at : low;
            high = at > high ? at : high;
        }
        box.low.at[axis] = low;
        box.sides.at[axis] = high - low;
    }
    return box;
}

/* Hoare's selection: puts the median in the middle, smaller values before it and larger ones after
 * it. */
static void select_middle(struct point *points, size_t count, unsigned axis)
{
    const ptrdiff_t middle = (ptrdiff_t)(count / 2);

    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = points[middle].place.at[axis];
        ptrdiff_t up = low;
        ptrdiff_t down = high;

        while (up <= down) {
            while (points[up].place.at[axis] < pivot)
                up++;
            while (points[down].place.at[axis] > pivot)
                down--;
            if (up > down)
                break;

            struct point held = points[up];
            points[up++] = points[down];
            points[down--] = held;
        }
        low = down < middle ? up : low;
        high = middle < up ? down : high;
    }
}

/* It never falls as `at` rises, whatever the rounding. */
static inline size_t bin_of(const struct bins *bins, double at)
{
    at = at > bins->low ? at : bins->low;
    at = at < bins->high ? at : bins->high;
    return (size_t)(int64_t)((at - bins->low) * bins->scale);
}

/* The first and the last bin stay empty, for what lies outside. An axis whose width is out of range
 * has only one. */
static struct bins bins_along(double low, double side)
{
    double width = side / (BINS - 3);
    struct bins bins = {low - 1.25 * width, low + side + 1.25 * width};

    bins.scale = (BINS - 0.5) / (bins.high - bins.low);
    return isnormal(bins.scale) ? bins : (struct bins){0};
}

/* The radius that holds a share of the points, if they evenly fill a volume, a plane or a line.
 * The formula that applies gives the greatest. */
static double radius_holding(struct vector sides, double share)
{
    double x = sides.at[0];
    double y = sides.at[1];
    double z = sides.at[2];
    double area = fmax(fmax(x * y, y * z), x * z);

    return fmax(fmax(cbrt(x * y * z * share * 3 / (4 * M_PI)), sqrt(area * share / M_PI)),
                fmax(fmax(x, y), z) * share / 2);
}

static void index_leaf(struct leaf *leaf, const struct point *points, size_t count)
{
    struct box box = box_around(points, count);

    memset(leaf->before, 0, sizeof leaf->before);
    leaf->points = points;
    leaf->reaches[0] = radius_holding(box.sides, 5 / (double)count);
    leaf->reaches[1] = radius_holding(box.sides, 18 / (double)count);
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t(*before)[LEAF_WORDS] = leaf->before[axis];

        leaf->bins[axis] = bins_along(box.low.at[axis], box.sides.at[axis]);
        for (size_t i = 0; i < count; i++)
            before[bin_of(&leaf->bins[axis], points[i].place.at[axis]) + 1][i / WORD_BITS] |=
                (uint64_t)1 << i % WORD_BITS;
        for (size_t bin = 1; bin <= BINS; bin++) {
            for (size_t word = 0; word < LEAF_WORDS; word++)
                before[bin][word] |= before[bin - 1][word];
        }
    }
}

static size_t split_count(const struct nearest_tree *tree)
{
    return tree->splits.size / sizeof(struct split);
}

static struct leaf *leaf_at(const struct nearest_tree *tree, size_t node)
{
    return (struct leaf *)(void *)tree->leaves.data + (node - split_count(tree));
}

static void build_node(struct nearest_tree *tree, size_t node, struct point *points, size_t count)
{
    if (node >= split_count(tree)) {
        index_leaf(leaf_at(tree, node), points, count);
        return;
    }

    struct split *splits = (void *)tree->splits.data;
    struct vector sides = box_around(points, count).sides;
    unsigned axis = sides.at[1] > sides.at[0];
    size_t middle = count / 2;

    axis = sides.at[2] > sides.at[axis] ? 2 : axis;
    select_middle(points, count, axis);
    splits[node] = (struct split){axis, points[middle].place.at[axis]};
    build_node(tree, 2 * node + 1, points, middle);
    build_node(tree, 2 * node + 2, points + middle, count - middle);
}

int nearest_build(struct nearest_tree *tree, const struct vector *points, size_t count)
{
    size_t leaves = 1;

    while (leaves * LEAF_POINTS < count)
        leaves *= 2;
    if (buffer_prepare(&tree->points, count, sizeof(struct point)) < 0)
        return -1;

    struct point *copies = (void *)tree->points.data;
    for (size_t i = 0; i < count; i++)
        copies[i] = (struct point){points[i], i};
    tree->leaves.size = 0;
    if (count <= FEW_POINTS)
        return 0;
    if (buffer_prepare(&tree->splits, leaves - 1, sizeof(struct split)) < 0 ||
        buffer_prepare(&tree->leaves, leaves, sizeof(struct leaf)) < 0)
        return -1;
    build_node(tree, 0, copies, count);
    return 0;
}

static double padded(double radius)
{
    return radius * PAD_FACTOR + PAD_LENGTH;
}

static bool precedes(struct neighbour a, struct neighbour b)
{
    return a.distance < b.distance || (a.distance == b.distance && a.index < b.index);
}

static inline struct neighbour measure(const struct query *query, const struct point *point)
{
    struct vector offset = vector_minus(point->place, *query->place);

    return (struct neighbour){point->index, vector_dot(offset, offset)};
}

static inline void consider(struct query *query, struct neighbour candidate)
{
    struct neighbour *found = query->found;

    if (query->count == query->most ? !precedes(candidate, found[query->most - 1])
                                    : !(candidate.distance < INFINITY))
        return;
    query->count += query->count < query->most;

    size_t at = query->count - 1;
    for (; at > 0 && precedes(candidate, found[at - 1]); at--)
        found[at] = found[at - 1];
    found[at] = candidate;
}

/* Sets a bit for at least each point within `reach` along every axis. Returns a bit for each word
 * that is not 0. */
static inline __attribute__((always_inline)) unsigned mark_box(const struct leaf *leaf,
                                                               const struct vector *place,
                                                               double reach,
                                                               uint64_t inside[LEAF_WORDS])
{
    const uint64_t *low[3];
    const uint64_t *high[3];
    unsigned words = 0;

#pragma GCC unroll 3
    for (unsigned axis = 0; axis < 3; axis++) {
        low[axis] = leaf->before[axis][bin_of(&leaf->bins[axis], place->at[axis] - reach)];
        high[axis] = leaf->before[axis][bin_of(&leaf->bins[axis], place->at[axis] + reach) + 1];
    }
    for (size_t word = 0; word < LEAF_WORDS; word++)
        inside[word] = high[0][word] & high[1][word] & high[2][word] &
                       ~(low[0][word] | low[1][word] | low[2][word]);
#pragma GCC unroll 4
    for (size_t word = 0; word < LEAF_WORDS; word++)
        words |= (unsigned)(inside[word] != 0) << word;
    return words;
}

/* Lists the points within `reach`, and returns their count. Its only branch is that of the loop. */
static inline size_t list_ball(const struct query *query, const struct leaf *leaf, double reach,
                               struct neighbour listed[LEAF_POINTS])
{
    uint64_t inside[LEAF_WORDS];
    size_t count = 0;

    for (unsigned words = mark_box(leaf, query->place, padded(reach), inside); words;) {
        size_t word = (size_t)__builtin_ctz(words);
        uint64_t bits = inside[word];
        struct neighbour next =
            measure(query, &leaf->points[word * WORD_BITS + (size_t)__builtin_ctzll(bits)]);

        inside[word] = bits &= bits - 1;
        words &= words - (bits == 0);
        listed[count] = next;
        count += next.distance <= reach * reach ? 1 : 0;
    }
    return count;
}

/* Tries a ball that is likely to hold enough, then a wider one, and then all that can matter. */
static inline void search_leaf(struct query *query, const struct leaf *leaf)
{
    struct neighbour listed[LEAF_POINTS];
    double reach = leaf->reaches[query->most > 2];
    size_t count;

    for (unsigned attempt = 0;; attempt++) {
        reach = reach < query->radius ? reach : query->radius;
        count = list_ball(query, leaf, reach, listed);
        if (!(reach < query->radius) || count >= query->most)
            break;
        reach = attempt == 0 ? 1.6 * reach : INFINITY;
    }
    for (size_t i = 0; i < count; i++)
        consider(query, listed[i]);
}

static void descend(struct query *query, const struct nearest_tree *tree, size_t node)
{
    if (node >= split_count(tree)) {
        search_leaf(query, leaf_at(tree, node));
        return;
    }

    const struct split *split = (const struct split *)(const void *)tree->splits.data + node;
    double beyond = query->place->at[split->axis] - split->at;
    size_t near = beyond > 0;

    descend(query, tree, 2 * node + 1 + near);
    if (query->count == query->most) {
        double last = query->found[query->most - 1].distance;

        /* Looking on for ties would visit every one of many equal points. */
        if (beyond * beyond >= last)
            return;
        query->radius = fmin(query->radius, padded(sqrt(last)));
    }
    if (fabs(beyond) <= query->radius)
        descend(query, tree, 2 * node + 2 - near);
}

/* Not inlined, so that nearest_find need not set up its frame. */
__attribute__((noinline)) static size_t search(const struct nearest_tree *tree,
                                               const struct vector *place, double radius,
                                               struct neighbour *found, size_t most)
{
    const struct point *points = (const void *)tree->points.data;
    size_t count = tree->points.size / sizeof *points;
    struct query query = {place, padded(radius), found, 0, most};
    size_t within = 0;

    if (count > FEW_POINTS)
        descend(&query, tree, 0);
    for (size_t i = 0; count <= FEW_POINTS && i < count; i++)
        consider(&query, measure(&query, &points[i]));
    for (size_t i = 0; i < query.count; i++) {
        found[i].distance = sqrt(found[i].distance);
        within += found[i].distance <= radius;
    }
    return within;
}

size_t nearest_find(const struct nearest_tree *tree, const struct vector *place, double radius,
                    struct neighbour *found, size_t most)
{
    const struct leaf *only = (const void *)tree->leaves.data;
    uint64_t inside[LEAF_WORDS];

    /* A small ball is usually empty, and that takes less to see than a search takes to begin. */
    if (tree->leaves.size == sizeof *only && radius < only->reaches[0] &&
        mark_box(only, place, padded(radius), inside) == 0)
        return 0;
    return search(tree, place, radius, found, most);
}

void nearest_free(struct nearest_tree *tree)
{
    buffer_free(&tree->points);
    buffer_free(&tree->splits);
    buffer_free(&tree->leaves);
}
