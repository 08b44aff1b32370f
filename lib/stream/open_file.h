/* A descriptor that inputs and mappings share, so that a change to its file is still noticed after
 * the input has been closed. Any thread may call these. */
#ifndef STREAM_OPEN_FILE_H
#define STREAM_OPEN_FILE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "base/file_state.h"

/* Bytes that are computed as they are read, as from a compressed file. An implementation has this
 * as its first member. */
struct virtual_file {
    int (*read)(struct virtual_file *file, void *data, size_t size, uint64_t offset);
    void (*release)(struct virtual_file *file); /* frees the struct too */

    /* Reads may skip ahead but not go back, and come one at a time. Otherwise any thread may read
     * any part. */
    bool is_sequential;
};

struct open_file {
    int fd;
    struct virtual_file *contents; /* owned, if set; `fd` is then -1 */
    bool must_not_change;          /* false for pipes, and for our own temporary files */
    struct file_state state;       /* when it was opened, if it must not change */
    atomic_uint references;

    /* These belong to block.c. */
    unsigned mappings;
    LIST_ENTRY(open_file) link;

    char name[]; /* for messages */
};

/* Takes over a descriptor, even on failure. */
MUST_CHECK struct open_file *open_file_adopt(int fd, const char *name);

/* Takes over a virtual file, even on failure. */
MUST_CHECK struct open_file *open_file_virtual(struct virtual_file *contents, const char *name);

/* Reads all `size` bytes from a place that the file is known to hold, and checks for changes. */
MUST_CHECK int open_file_read_at(const struct open_file *file, void *data, size_t size,
                                 uint64_t offset);

/* Adds a reference, and returns `file`. */
struct open_file *open_file_share(struct open_file *file);

/* Drops a reference. The last one closes the descriptor. */
void open_file_release(struct open_file *file);

/* Fails, naming the file, if it must not change and has. */
MUST_CHECK int open_file_check(const struct open_file *file);

#endif
