/* Numbers the pages of a huge array in the order in which they are first touched. */
#ifndef OP_PAGE_MAP_H
#define OP_PAGE_MAP_H

#include <stdint.h>

#include "base/buffer.h"

struct page {
    uint64_t number; /* in the array */
    size_t slot;     /* in the order of touching */
};

/* All zero is empty. */
struct page_map {
    struct buffer table; /* a hash table of pages, each with its number plus 1 */
    struct buffer sorted;
    size_t count;
};

/* Finds a page, or gives it the next slot. */
MUST_CHECK int page_map_slot(struct page_map *map, uint64_t number, size_t *slot);

/* All `count` pages by ascending number, until the map changes. */
MUST_CHECK const struct page *page_map_sorted(struct page_map *map);

void page_map_clear(struct page_map *map);
void page_map_free(struct page_map *map);

#endif
