#include "base/hash.h"

#include <string.h>

/* Compiled in, so that the tools have one shared library less to load as they start. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    const uint64_t pair[] = {hash, XXH3_64bits(data, size)};

    return XXH3_64bits(pair, sizeof pair);
}

uint64_t hash_number(uint64_t hash, uint64_t number)
{
    return hash_bytes(hash, &number, sizeof number);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text));
}
