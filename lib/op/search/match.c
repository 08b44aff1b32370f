#include "op/search/match.h"

#include <stdlib.h>

static int compare_matches(const void *a, const void *b)
{
    return match_precedes(a, b) ? -1 : match_precedes(b, a);
}

void matches_sort(struct match *matches, size_t count)
{
    if (count > 1)
        qsort(matches, count, sizeof *matches, compare_matches);
}

static bool is_above(const struct match *a, const struct match *b, enum heap_top top)
{
    return top == TOP_IS_FIRST ? match_precedes(a, b) : match_precedes(b, a);
}

static void sift_down(struct match *heap, size_t count, enum heap_top top, size_t at,
                      struct match match)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_above(&heap[child + 1], &heap[child], top);
        if (!is_above(&heap[child], &match, top))
            break;
        heap[at] = heap[child];
    }
    heap[at] = match;
}

void match_heap_make(struct match *heap, size_t count, enum heap_top top)
{
    for (size_t at = count / 2; at-- > 0;)
        sift_down(heap, count, top, at, heap[at]);
}

void match_heap_replace(struct match *heap, size_t count, enum heap_top top, struct match match)
{
    sift_down(heap, count, top, 0, match);
}
