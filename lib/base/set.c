#include "base/set.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/size.h"

/* Open addressing in a table that is a power of two and at most half full. Zero is a free slot. */
static uint64_t *slot_for(const struct set *set, uint64_t hash)
{
    size_t mask = set->capacity - 1;
    size_t i = (hash >> 1) & mask;

    while (set->slots[i] != hash && set->slots[i] != 0)
        i = (i + 1) & mask;
    return &set->slots[i];
}

static bool insert(struct set *set, uint64_t hash)
{
    uint64_t *slot = slot_for(set, hash);
    bool is_new = *slot == 0;

    *slot = hash;
    set->count += is_new;
    return is_new;
}

static uint64_t hash_member(const char *text)
{
    return hash_text(0, text) | 1;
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
    *added = insert(set, hash_member(text));
    return 0;
}

bool set_has(const struct set *set, const char *text)
{
    return set->count > 0 && *slot_for(set, hash_member(text)) != 0;
}

void set_free(struct set *set)
{
    free(set->slots);
    *set = (struct set){0};
}
