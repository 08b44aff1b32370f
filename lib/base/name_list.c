#include "base/name_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/size.h"

/* Blocks double in size up to this, since many lists are short. */
#define LARGEST_BLOCK (64 * KIB)

struct name_block {
    struct name_block *older;
    size_t size;
    size_t capacity;
    char text[];
};

static int reserve_text(struct name_list *list, size_t size)
{
    struct name_block *newest = list->newest;

    if (newest && size <= newest->capacity - newest->size)
        return 0;

    size_t capacity = size_max(size, newest ? size_min(2 * newest->capacity, LARGEST_BLOCK) : 256);
    struct name_block *block = allocate(1, sizeof *block + capacity);
    if (!block)
        return -1;
    block->older = newest;
    block->capacity = capacity;
    list->newest = block;
    return 0;
}

static int reserve_name(struct name_list *list)
{
    if (list->count < list->capacity)
        return 0;

    size_t capacity = size_max(2 * list->capacity, 16);
    char **names = reallocarray(list->names, capacity, sizeof *names);
    if (!names)
        return fail_memory();
    list->names = names;
    list->capacity = capacity;
    return 0;
}

int name_list_add(struct name_list *list, const char *name, size_t length)
{
    if (reserve_text(list, length + 1) < 0 || reserve_name(list) < 0)
        return -1;

    struct name_block *block = list->newest;
    list->names[list->count++] = memcpy(block->text + block->size, name, length);
    block->size += length + 1;
    return 0;
}

void name_list_free(struct name_list *list)
{
    for (struct name_block *block; (block = list->newest); free(block))
        list->newest = block->older;
    free(list->names);
    *list = (struct name_list){0};
}
