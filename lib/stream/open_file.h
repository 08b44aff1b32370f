/* A descriptor that inputs and mappings share, so that a change to its file is still noticed after
 * the input has been closed. Any thread may call these. */
#ifndef STREAM_OPEN_FILE_H
#define STREAM_OPEN_FILE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "base/file_state.h"

struct open_file {
    int fd;
    bool must_not_change;    /* false for pipes, and for our own temporary files */
    struct file_state state; /* when it was opened, if it must not change */
    atomic_uint references;

    /* These belong to block.c. */
    unsigned mappings;
    LIST_ENTRY(open_file) link;

    char name[]; /* for messages */
};

/* Takes over a descriptor, even on failure. */
MUST_CHECK struct open_file *open_file_adopt(int fd, const char *name);

/* Adds a reference, and returns `file`. */
struct open_file *open_file_share(struct open_file *file);

/* Drops a reference. The last one closes the descriptor. */
void open_file_release(struct open_file *file);

/* Fails, naming the file, if it must not change and has. */
MUST_CHECK int open_file_check(const struct open_file *file);

#endif
