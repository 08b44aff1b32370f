/* A set of strings that keeps only their hashes: 16 to 32 bytes a member, whatever its length. */
#ifndef BASE_SET_H
#define BASE_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* All zero is an empty set. */
struct set {
    uint64_t *slots;
    size_t capacity;
    size_t count;
};

/* *added is false if `text` was a member already. */
MUST_CHECK int set_add(struct set *set, const char *text, bool *added);
bool set_has(const struct set *set, const char *text);
void set_free(struct set *set);

#endif
