/* Detects changes to files and folders during a run. */
#ifndef CMD_TRUN_WATCH_H
#define CMD_TRUN_WATCH_H

#include <dirent.h>

#include "base/buffer.h"
#include "base/file_state.h"

struct watched_path {
    struct watched_path *next;
    bool exists;
    struct file_state state;
    int (*filter)(const struct dirent *entry); /* of a folder: the entries that matter */
    struct buffer names;                       /* of those entries, sorted, each with a NUL */
    char path[];
};

/* All zero is empty. */
struct watch {
    struct watched_path *first;
};

/* Records the state of a regular file, or that the path does not exist. */
MUST_CHECK int watch_file(struct watch *watch, const char *path);

/* Records the names in a folder that pass a filter for scandir(3), in watch->first->names. */
MUST_CHECK int watch_folder(struct watch *watch, const char *path,
                            int (*filter)(const struct dirent *entry));

/* Fails, and names the path, if one has been written to, replaced, removed or created. */
MUST_CHECK int watch_check(const struct watch *watch);

void watch_free(struct watch *watch);

#endif
