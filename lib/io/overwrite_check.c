#include "io/overwrite_check.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/size.h"

struct operand_hash {
    uint64_t hash;
    size_t index;
};

/* 0 if there is no such file. An inode would not do: replacing one hard link leaves the others
 * alone. */
static uint64_t hash_real_path(const char *path)
{
    char real[PATH_MAX];

    return realpath(path, real) ? hash_text(0, real) : 0;
}

static int by_hash(const void *left, const void *right)
{
    const struct operand_hash *a = left;
    const struct operand_hash *b = right;

    return (a->hash > b->hash) - (a->hash < b->hash);
}

static int hash_operands(struct overwrite_check *check)
{
    check->hashes = allocate(check->count, sizeof *check->hashes);
    if (!check->hashes)
        return -1;
    for (size_t i = check->current; i < check->count; i++)
        check->hashes[i] = (struct operand_hash){hash_real_path(check->operands[i]), i};
    qsort(check->hashes, check->count, sizeof *check->hashes, by_hash);
    return 0;
}

/* An operand may be given several times. */
static const char *find_unread(const struct overwrite_check *check, struct operand_hash key)
{
    const struct operand_hash *first = check->hashes;
    const struct operand_hash *at = bsearch(&key, first, check->count, sizeof key, by_hash);

    while (at && at > first && at[-1].hash == key.hash)
        at--;
    for (; at && at < first + check->count && at->hash == key.hash; at++) {
        if (at->index > check->current)
            return check->operands[at->index];
    }
    return NULL;
}

int overwrite_check_path(struct overwrite_check *check, const char *path, const char *source,
                         const char **operand)
{
    while (check->current < check->count &&
           (!source || strcmp(check->operands[check->current], source) != 0))
        check->current++;

    uint64_t hash = check->current + 1 < check->count ? hash_real_path(path) : 0;
    *operand = NULL;
    if (hash == 0)
        return 0;
    if (!check->hashes && hash_operands(check) < 0)
        return -1;
    *operand = find_unread(check, (struct operand_hash){.hash = hash});
    return 0;
}

int overwrite_check_all(struct overwrite_check *check, const char *path, const char **operand)
{
    char copy[PATH_MAX];

    snprintf(copy, sizeof copy, "%s", path);

    const struct operand_hash keys[] = {{hash_real_path(path)}, {hash_real_path(dirname(copy))}};
    *operand = NULL;
    if (!check->hashes && hash_operands(check) < 0)
        return -1;
    for (const struct operand_hash *key = keys; key < keys + COUNT_OF(keys) && !*operand; key++) {
        const struct operand_hash *at =
            bsearch(key, check->hashes, check->count, sizeof *key, by_hash);

        *operand = at && key->hash != 0 ? check->operands[at->index] : NULL;
    }
    return 0;
}

void overwrite_check_free(struct overwrite_check *check)
{
    free(check->hashes);
    check->hashes = NULL;
}
