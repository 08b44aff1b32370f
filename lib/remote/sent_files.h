/* The files that --send puts in each worker's folder. */
#ifndef REMOTE_SENT_FILES_H
#define REMOTE_SENT_FILES_H

#include "base/buffer.h"
#include "base/file_state.h"
#include "remote/digest.h"

struct cargo_file {
    const char *path;
    char *real_path;
    int fd;
    struct file_state state; /* when it was hashed */
    struct digest content;

    /* In the folder, and either may be NULL: the last part of its path, unless another file has
     * that too; and the whole, if that leads down from the current folder. */
    const char *names[2];
};

/* All zero is no files. */
struct cargo {
    struct buffer files;
};

static inline size_t cargo_count(const struct cargo *cargo)
{
    return cargo->files.size / sizeof(struct cargo_file);
}

static inline struct cargo_file *cargo_at(const struct cargo *cargo, size_t index)
{
    return (struct cargo_file *)(void *)cargo->files.data + index;
}

/* Only notes the path, which it borrows. */
MUST_CHECK int cargo_add(struct cargo *cargo, const char *path);

/* Opens the files and names them; and, if `hashed`, reads them for their `content`. */
MUST_CHECK int cargo_load(struct cargo *cargo, bool hashed);

/* Whether every file has its name in the current folder already. */
bool cargo_is_here(const struct cargo *cargo);

/* Fails if a file has been written to since it was loaded. */
MUST_CHECK int cargo_check_unchanged(const struct cargo_file *file);

void cargo_free(struct cargo *cargo);

#endif
