/* A queue that gives the item with the least key first. Each item begins with its uint64_t key. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include "base/buffer.h"

/* Set `item_size` and leave the rest zero. */
struct heap {
    size_t item_size;
    struct buffer items;
};

MUST_CHECK int heap_push(struct heap *heap, const void *item);

/* NULL if the heap is empty. Valid until it changes. */
const void *heap_least(const struct heap *heap);

/* Moves the least item out of a heap that is not empty. */
void heap_pop(struct heap *heap, void *item);

void heap_free(struct heap *heap);

#endif
