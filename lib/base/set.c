#include "base/set.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/size.h"

/* Open addressing in a table that is a power of two and at most half full. Zero is a free slot. */
static bool insert(struct set *set, uint64_t hash)
{
    size_t mask = set->capacity - 1;

    for (size_t i = (hash >> 1) & mask; set->slots[i] != hash; i = (i + 1) & mask) {
        if (set->slots[i] == 0) {
            set->slots[i] = hash;
            set->count++;
            return true;
        }
    }
    return false;
}

static int grow(struct set *set)
{
    struct set grown = {.capacity = size_max(2 * set->capacity, 64)};

    grown.slots = allocate(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return -1;
    for (size_t i = 0; i < set->capacity; i++) {
        if (set->slots[i])
            insert(&grown, set->slots[i]);
    }
    free(set->slots);
    *set = grown;
    return 0;
}

int set_add(struct set *set, const char *text, bool *added)
{
    if (2 * set->count >= set->capacity && grow(set) < 0)
        return -1;
    *added = insert(set, hash_text(0, text) | 1);
    return 0;
}

void set_free(struct set *set)
{
    free(set->slots);
    *set = (struct set){0};
}
