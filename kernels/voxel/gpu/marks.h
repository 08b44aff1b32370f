/* A bitset with rank queries, for compaction in order. lib/device/gpu/marks.h says how to use one.
 *
 * It is a tree of pairs of words. A leaf has the bits of 32 items, and any other pair the count of
 * the set bits beneath it. The second word of each becomes the count of all the set bits before.
 * The root comes first, then the leaves, then each higher level. A level's size is a multiple of
 * MARKS_BROOD. */
#ifndef KERNELS_VOXEL_GPU_MARKS_H
#define KERNELS_VOXEL_GPU_MARKS_H

#include "kernels/common/gpu/dialect.h"

#define MARKS_A_LEAF 32U
#define MARKS_BROOD 16U      /* the children of a pair: a cache line of them */
#define MARKS_FIRST_LEAF 16U /* in pairs */

/* For marks_count and marks_rank, which have a thread for each parent. Both are in pairs. */
STRUCT(marks_arguments)
{
    uint children;
    uint parents;
};

/* marks_gather has a thread for each item, which is a quad. Regions: the bitset and then the items,
 * those that are marked, and their numbers. */
STRUCT(marks_gather_arguments)
{
    uint first_item;
};

FUNCTION uint marks_leaf(region marks, uint leaf)
{
    return load_word(marks, 2U * (MARKS_FIRST_LEAF + leaf));
}

/* Returns the bits that were set before. */
FUNCTION uint marks_set_in_leaf(region marks, uint leaf, uint bits)
{
    return atomic_or(marks, 2U * (MARKS_FIRST_LEAF + leaf), bits);
}

FUNCTION void marks_set(region marks, uint item)
{
    marks_set_in_leaf(marks, item / MARKS_A_LEAF, 1U << item % MARKS_A_LEAF);
}

FUNCTION bool marks_has(region marks, uint item)
{
    return (marks_leaf(marks, item / MARKS_A_LEAF) >> item % MARKS_A_LEAF & 1U) != 0U;
}

/* For a marked item, once the set has been ranked. */
FUNCTION uint marks_before(region marks, uint item)
{
    uint leaf = item / MARKS_A_LEAF;
    uint earlier = marks_leaf(marks, leaf) & ((1U << item % MARKS_A_LEAF) - 1U);

    return load_word(marks, 2U * (MARKS_FIRST_LEAF + leaf) + 1U) + bit_count(earlier);
}

/* The number of set bits that the first word of a child represents. */
FUNCTION uint marks_beneath(marks_arguments level, uint word)
{
    return level.children == MARKS_FIRST_LEAF ? bit_count(word) : word;
}

#endif
