#include "base/heap.h"

#include <stdint.h>
#include <string.h>

static unsigned char *item_at(const struct heap *heap, size_t index)
{
    return heap->items.data + index * heap->item_size;
}

static uint64_t key_of(const void *item)
{
    uint64_t key;

    memcpy(&key, item, sizeof key);
    return key;
}

int heap_push(struct heap *heap, const void *item)
{
    size_t hole = heap->items.size / heap->item_size;

    if (buffer_append(&heap->items, item, heap->item_size) < 0)
        return -1;
    for (; hole > 0 && key_of(item) < key_of(item_at(heap, (hole - 1) / 2)); hole = (hole - 1) / 2)
        memcpy(item_at(heap, hole), item_at(heap, (hole - 1) / 2), heap->item_size);
    memcpy(item_at(heap, hole), item, heap->item_size);
    return 0;
}

const void *heap_least(const struct heap *heap)
{
    return heap->items.size > 0 ? heap->items.data : NULL;
}

void heap_pop(struct heap *heap, void *item)
{
    memcpy(item, item_at(heap, 0), heap->item_size);
    heap->items.size -= heap->item_size;

    size_t count = heap->items.size / heap->item_size;
    const void *last = item_at(heap, count);
    size_t hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        if (child + 1 < count && key_of(item_at(heap, child + 1)) < key_of(item_at(heap, child)))
            child++;
        if (key_of(last) <= key_of(item_at(heap, child)))
            break;
        memcpy(item_at(heap, hole), item_at(heap, child), heap->item_size);
    }
    memmove(item_at(heap, hole), last, heap->item_size);
}

void heap_free(struct heap *heap)
{
    buffer_free(&heap->items);
}
