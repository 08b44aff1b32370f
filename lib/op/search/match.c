/* Quicksort and quickselect. With a large k they are most of a search, and qsort(3) takes three
 * times as long. */
#include "op/search/match.h"

#include "kernels/array/random.h"

/* Up to this many are sorted by insertion. */
enum {
    FEW = 12
};

static void sort_few(struct match *matches, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct match match = matches[i];
        size_t at = i;

        for (; at > 0 && match_precedes(&match, &matches[at - 1]); at--)
            matches[at] = matches[at - 1];
        matches[at] = match;
    }
}

/* Returns the place of the pivot, which is drawn at random so that no order is slow. Every match is
 * moved, which is faster than a branch that cannot be predicted. */
static size_t partition(struct match *matches, size_t count)
{
    size_t drawn = random_bits(matches->row, count) % count;
    const struct match pivot = matches[drawn];
    size_t before = 0;

    matches[drawn] = matches[count - 1];
    for (size_t i = 0; i < count - 1; i++) {
        struct match match = matches[i];
        bool same_query = match.query == pivot.query;

        matches[i] = matches[before];
        matches[before] = match;
        before += (match.query < pivot.query) | (same_query & (match.score > pivot.score)) |
                  (same_query & (match.score == pivot.score) & (match.row < pivot.row));
    }
    matches[count - 1] = matches[before];
    matches[before] = pivot;
    return before;
}

void matches_sort(struct match *matches, size_t count)
{
    while (count > FEW) {
        size_t pivot = partition(matches, count);

        matches_sort(matches, pivot);
        matches += pivot + 1;
        count -= pivot + 1;
    }
    sort_few(matches, count);
}

void matches_select(struct match *matches, size_t count, size_t place)
{
    size_t first = 0;

    for (size_t end = count; first <= place && place < end;) {
        if (end - first <= FEW) {
            sort_few(matches + first, end - first);
            return;
        }

        size_t pivot = first + partition(matches + first, end - first);
        if (pivot <= place)
            first = pivot + 1;
        else
            end = pivot;
    }
}
