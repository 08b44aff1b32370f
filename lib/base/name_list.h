/* A growing array of strings, which costs 9 bytes a string besides its text. */
#ifndef BASE_NAME_LIST_H
#define BASE_NAME_LIST_H

#include <stddef.h>

#include "base/error.h"

/* All zero is empty. The strings never move. A caller may reorder `names`, and lower `count`. */
struct name_list {
    char **names;
    size_t count;

    size_t capacity;
    struct name_block *newest;
};

/* Adds a copy of `length` bytes, with a NUL after them. */
MUST_CHECK int name_list_add(struct name_list *list, const char *name, size_t length);

void name_list_free(struct name_list *list);

#endif
