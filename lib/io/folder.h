/* The images of a folder, in natural order: 2.png comes before 10.png. */
#ifndef IO_FOLDER_H
#define IO_FOLDER_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/text.h"

/* All zero is empty. */
struct folder {
    char **names;
    size_t count;
    struct buffer text; /* of the names */
};

/* Leaves out hidden files and subfolders, and fails if that leaves no image. */
MUST_CHECK int folder_list(struct folder *folder, const char *path);
void folder_free(struct folder *folder);

/* About how many bytes its images have; 0 if it is no folder. */
uint64_t folder_size(const char *path);

/* The last part of the path of a folder, even if it is given as "." or ends in a slash. */
struct phrase folder_name(const char *path);

/* Whether the extension is one of PNG, JPEG or PNM. */
bool path_suggests_still(const char *path);

/* That, or else whether it is a regular file that begins as one of those. Returns 1, 0 or -1. */
MUST_CHECK int path_is_still(const char *path);

#endif
