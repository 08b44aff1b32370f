/* The checksum that POSIX cksum(1) prints, which every host can compute. */
#ifndef REMOTE_CKSUM_H
#define REMOTE_CKSUM_H

#include <stddef.h>
#include <stdint.h>

struct cksum {
    uint32_t state;
    uint64_t size;
};

#define CKSUM_START ((struct cksum){.state = UINT32_MAX})

void cksum_add(struct cksum *cksum, const void *data, size_t size);
uint32_t cksum_finish(struct cksum cksum);

#endif
