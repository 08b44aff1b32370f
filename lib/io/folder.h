/* The images of a folder, in natural order: 2.png comes before 10.png. */
#ifndef IO_FOLDER_H
#define IO_FOLDER_H

#include <dirent.h>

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

/* The next name with an image's extension, in the directory's own order; or NULL. */
const char *folder_next_image(DIR *directory);

/* About how many bytes its images have; 0 if it is no folder. */
uint64_t folder_size(const char *path);

/* The last part of the path of a folder, even if it is given as "." or ends in a slash. */
struct phrase folder_name(const char *path);

/* Whether a path has the extension of PNG, JPEG or PNM, or is a regular file that begins as one of
 * those. Returns 1, 0 or -1. */
MUST_CHECK int path_is_still(const char *path);

#endif
