#include "io/overwrite_check.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/hash.h"

/* 0 if there is no such file. An inode would not do: replacing one hard link leaves the others
 * alone. */
static uint64_t hash_real_path(const char *path)
{
    char real[PATH_MAX];

    return realpath(path, real) ? hash_text(0, real) : 0;
}

static int hash_operands(struct overwrite_check *check)
{
    check->hashes = allocate(check->count, sizeof *check->hashes);
    for (size_t i = check->current; check->hashes && i < check->count; i++)
        check->hashes[i] = hash_real_path(check->operands[i]);
    return check->hashes ? 0 : -1;
}

int overwrite_check_path(struct overwrite_check *check, const char *path, const char *source)
{
    while (check->current < check->count &&
           (!source || strcmp(check->operands[check->current], source) != 0))
        check->current++;

    uint64_t hash = check->current + 1 < check->count ? hash_real_path(path) : 0;
    if (hash == 0)
        return 0;
    if (!check->hashes && hash_operands(check) < 0)
        return -1;
    for (size_t i = check->current + 1; i < check->count; i++) {
        if (check->hashes[i] == hash)
            return fail("would replace %s before it has been read: write to another folder", path);
    }
    return 0;
}

void overwrite_check_free(struct overwrite_check *check)
{
    free(check->hashes);
    check->hashes = NULL;
}
