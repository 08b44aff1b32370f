/* Bytes held for a caller: mapped from a file when that is cheaper, else in memory of its own. */
#ifndef STREAM_BLOCK_H
#define STREAM_BLOCK_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/size.h"

/* Below this, copying costs less than mapping and unmapping. */
#define BLOCK_MAP_THRESHOLD (256 * KIB)

/* All zero is an empty block. Fill one again and again: it keeps its memory. */
struct block {
    const unsigned char *data; /* aligned for its elements; nothing past `size` may be read */
    size_t size;
    struct buffer memory;
    void *mapping;
    size_t mapping_size;
};

/* Maps part of a file, or returns false if the system will not. */
bool block_map(struct block *block, int fd, uint64_t offset, size_t size);

/* Brings in all of a mapped block at once, for less than its page faults would cost. Call it on
 * the thread that will read the block. */
void block_prefetch(const struct block *block);

/* Empties a block and gives back its mapping. */
void block_release(struct block *block);
void block_free(struct block *block);

/* Reading a mapped file that has shrunk, or whose disk fails, raises SIGBUS. Once the program has
 * called block_catch_faults, such reads give zeros instead and block_check_faults fails for good.
 * Sinks call it, so nothing made from those zeros is written. */
void block_catch_faults(void);
MUST_CHECK int block_check_faults(void);

#endif
