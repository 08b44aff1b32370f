/* 128-bit content hashes. Like base/hash.h they are not cryptographic, but accidental collisions
 * are rare enough that a hash can identify a file. */
#ifndef REMOTE_DIGEST_H
#define REMOTE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

/* All zero is the digest of no data. Each call adds more data to it. */
struct digest {
    uint64_t low;
    uint64_t high;
};

void digest_bytes(struct digest *digest, const void *data, size_t size);
void digest_text(struct digest *digest, const char *text);
MUST_CHECK int digest_file(struct digest *digest, int fd, uint64_t offset, uint64_t size);

static inline bool digest_equal(struct digest a, struct digest b)
{
    return a.low == b.low && a.high == b.high;
}

/* 32 hexadecimal digits. */
struct phrase digest_phrase(struct digest digest);

#endif
