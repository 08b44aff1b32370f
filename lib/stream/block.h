/* Bytes held for a caller: mapped from a file when that is cheaper, else in memory of its own. */
#ifndef STREAM_BLOCK_H
#define STREAM_BLOCK_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/size.h"
#include "stream/open_file.h"

/* Below this, copying costs less than mapping and unmapping. */
#define BLOCK_MAP_THRESHOLD (256 * KIB)

/* All zero is an empty block. Fill one again and again: it keeps its memory. */
struct block {
    const unsigned char *data; /* aligned for its elements; nothing past `size` may be read */
    size_t size;
    struct buffer memory;
    void *mapping;
    size_t mapping_size;
    struct open_file *file; /* that is mapped */
};

/* Maps part of a file, or returns false if the system will not. */
bool block_map(struct block *block, struct open_file *file, uint64_t offset, size_t size);

/* Faults in all of a mapped block at once, which is cheaper than page by page. Call it on the
 * thread that will read the block. */
void block_prefetch(const struct block *block);

/* Empties a block and gives back its mapping. */
void block_release(struct block *block);
void block_free(struct block *block);

/* Reading a mapped file that has shrunk, or whose disk fails, raises SIGBUS. Once the program has
 * called this, such reads give zeros instead, and count as a fault. */
void block_catch_faults(void);

/* Fails, now and from then on, after such a read or if any file has changed while it was mapped.
 * Sinks call it before a record ends, so that no output made from those bytes looks complete. */
MUST_CHECK int block_check_faults(void);

/* The same without a system call: it finds no change that has not been noticed already. */
MUST_CHECK int block_check_known_faults(void);

#endif
