/* A file under a hidden name, in the folder of the path that it will be renamed to. Any thread may
 * call these. */
#ifndef IO_STAGED_FILE_H
#define IO_STAGED_FILE_H

#include <sys/queue.h>

#include "base/name_list.h"

struct staged_file;

/* Makes a file at `path`, or fails with errno set: EEXIST if the name is taken. */
typedef int staged_file_creator(const char *path, void *context);

/* Fails with errno set, and no error. */
MUST_CHECK struct staged_file *staged_file_new(const char *target, staged_file_creator *create,
                                               void *context);

/* Removes the file. */
void staged_file_free(struct staged_file *file);

/* Gives the file its name, and frees it even on failure. Errors name the file. */
MUST_CHECK int staged_file_rename(struct staged_file *file);

/* Files that are renamed together. All zero is none. */
struct staged_files {
    struct name_list entries;
    LIST_ENTRY(staged_files) link; /* among all that have entries */
};

/* Takes over the file, even on failure. */
MUST_CHECK int staged_files_add(struct staged_files *files, struct staged_file *file);

/* Renames them all, even if one fails, and leaves the list empty. No signal that can be caught
 * ends the process in between. Errors name the file. */
MUST_CHECK int staged_files_rename(struct staged_files *files);

/* Removes the files. */
void staged_files_free(struct staged_files *files);

/* For the handler of a fatal signal: removes every staged file of the process. It leaves all
 * signals blocked, and blocks for ever any thread that tries to make or rename another. */
void staged_file_remove_all(void);

#endif
