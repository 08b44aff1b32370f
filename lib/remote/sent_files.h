/* The files that --send puts in each worker's folder. */
#ifndef REMOTE_SENT_FILES_H
#define REMOTE_SENT_FILES_H

#include "base/buffer.h"
#include "base/file_state.h"
#include "remote/digest.h"

struct sent_file {
    const char *path;
    char *real_path;
    int fd;
    struct file_state state; /* when it was hashed */
    bool is_executable;
    struct digest content;
    uint32_t checksum; /* as cksum(1) prints it */

    /* Its names in the worker's folder; either may be NULL. The first is its base name, unless
     * another file has the same one. The second is its whole path, if that is relative and has no
     * "..". */
    const char *names[2];
};

/* All zero is no files. */
struct sent_files {
    struct buffer files;
};

static inline size_t sent_files_count(const struct sent_files *sent_files)
{
    return sent_files->files.size / sizeof(struct sent_file);
}

static inline struct sent_file *sent_files_at(const struct sent_files *sent_files, size_t index)
{
    return (struct sent_file *)(void *)sent_files->files.data + index;
}

/* Borrows the path, and does not open the file yet. */
MUST_CHECK int sent_files_add(struct sent_files *sent_files, const char *path);

/* Opens the files and chooses their names. If `hashed`, it also hashes each. */
MUST_CHECK int sent_files_load(struct sent_files *sent_files, bool hashed);

/* Computes `content` and `checksum` of a file that has `fd` and `state`. */
MUST_CHECK int sent_file_hash(struct sent_file *file);

/* Whether every file is in the current folder, so that local workers can run there. */
bool sent_files_are_in_place(const struct sent_files *sent_files);

/* Fails if a file has been written to since it was loaded. */
MUST_CHECK int sent_file_check_unchanged(const struct sent_file *file);

void sent_files_free(struct sent_files *sent_files);

#endif
