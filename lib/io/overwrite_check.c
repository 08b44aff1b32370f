#include "io/overwrite_check.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/hash.h"

/* 0 if there is no such file. An inode would not do: to replace one hard link spares the others. */
static uint64_t place_of(const char *path)
{
    char real[PATH_MAX];

    return realpath(path, real) ? hash_text(0, real) : 0;
}

static int find_places(struct unread *unread)
{
    unread->places = allocate(unread->count, sizeof *unread->places);
    for (size_t i = unread->current; unread->places && i < unread->count; i++)
        unread->places[i] = place_of(unread->operands[i]);
    return unread->places ? 0 : -1;
}

int unread_spare(struct unread *unread, const char *path, const char *source)
{
    while (unread->current < unread->count &&
           (!source || strcmp(unread->operands[unread->current], source) != 0))
        unread->current++;

    uint64_t place = unread->current + 1 < unread->count ? place_of(path) : 0;
    if (place == 0)
        return 0;
    if (!unread->places && find_places(unread) < 0)
        return -1;
    for (size_t i = unread->current + 1; i < unread->count; i++) {
        if (unread->places[i] == place)
            return fail("would replace %s before it has been read: write to another folder", path);
    }
    return 0;
}

void unread_free(struct unread *unread)
{
    free(unread->places);
    unread->places = NULL;
}
