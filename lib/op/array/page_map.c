#include "op/array/page_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/size.h"

static size_t capacity_of(const struct buffer *table)
{
    return table->size / sizeof(struct page);
}

/* Where a key is, or would go. */
static struct page *probe(const struct buffer *table, uint64_t key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    struct page *entries = (void *)table->data;
    size_t capacity = capacity_of(table);
    size_t at = key * golden_ratio >> (64 - __builtin_ctzll(capacity));

    while (entries[at].number != 0 && entries[at].number != key)
        at = (at + 1) & (capacity - 1);
    return &entries[at];
}

static int grow(struct page_map *map)
{
    const struct page *entries = (const void *)map->table.data;
    size_t capacity = capacity_of(&map->table);
    struct buffer grown = map->sorted;

    if (buffer_prepare(&grown, size_max(2 * capacity, 64), sizeof(struct page)) < 0)
        return -1;
    memset(grown.data, 0, grown.size);
    for (size_t i = 0; i < capacity; i++) {
        if (entries[i].number != 0)
            *probe(&grown, entries[i].number) = entries[i];
    }
    map->sorted = map->table;
    map->table = grown;
    return 0;
}

int page_map_slot(struct page_map *map, uint64_t number, size_t *slot)
{
    if (2 * map->count >= capacity_of(&map->table) && grow(map) < 0)
        return -1;

    struct page *page = probe(&map->table, number + 1);
    if (page->number == 0)
        *page = (struct page){number + 1, map->count++};
    *slot = page->slot;
    return 0;
}

static int by_number(const void *a, const void *b)
{
    uint64_t first = ((const struct page *)a)->number;
    uint64_t second = ((const struct page *)b)->number;

    return (first > second) - (first < second);
}

const struct page *page_map_sorted(struct page_map *map)
{
    const struct page *entries = (const void *)map->table.data;

    if (buffer_prepare(&map->sorted, map->count, sizeof(struct page)) < 0)
        return NULL;

    struct page *sorted = (void *)map->sorted.data;
    for (size_t i = 0, count = 0; count < map->count; i++) {
        if (entries[i].number != 0)
            sorted[count++] = (struct page){entries[i].number - 1, entries[i].slot};
    }
    qsort(sorted, map->count, sizeof *sorted, by_number);
    return sorted;
}

void page_map_clear(struct page_map *map)
{
    map->table.size = map->count = 0;
}

void page_map_free(struct page_map *map)
{
    buffer_free(&map->table);
    buffer_free(&map->sorted);
}
