#include "remote/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/io.h"
#include "base/size.h"

void digest_bytes(struct digest *digest, const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    const uint64_t both[] = {digest->low, digest->high, hash.low64, hash.high64};

    hash = XXH3_128bits(both, sizeof both);
    *digest = (struct digest){hash.low64, hash.high64};
}

void digest_text(struct digest *digest, const char *text)
{
    digest_bytes(digest, text, strlen(text));
}

int digest_file(struct digest *digest, int fd, uint64_t offset, uint64_t size)
{
    unsigned char bytes[64 * KIB];

    for (uint64_t at = 0, step; at < size; at += step) {
        step = size_min(size - at, sizeof bytes);
        if (io_read_at(fd, bytes, step, offset + at) < 0)
            return -1;
        digest_bytes(digest, bytes, step);
    }
    return 0;
}

struct phrase digest_phrase(struct digest digest)
{
    struct phrase phrase;

    snprintf(phrase.text, sizeof phrase.text, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return phrase;
}
