/* The images or the videos of a folder, and with -r of its subfolders, in the order of reading: see
 * tensorutils-folders(7). */
#ifndef IO_FOLDER_H
#define IO_FOLDER_H

#include "base/name_list.h"
#include "io/folder_options.h"

/* All zero is empty. */
struct folder {
    const char *path; /* borrowed */
    size_t count;     /* of the files */
    bool has_videos;  /* instead of images */

    /* The names of the files. Those of a subfolder follow its relative path, which ends in a
     * slash. */
    struct name_list entries;
};

/* Fails if there is no file to read, and warns about the images and videos that it leaves out. Free
 * the folder even after a failure. */
MUST_CHECK int folder_list(struct folder *folder, const char *path,
                           const struct read_options *options);

/* The same, for a caller that does not read the files: it prints no warning, passes over subfolders
 * that cannot be listed, and may find nothing. */
MUST_CHECK int folder_survey(struct folder *folder, const char *path,
                             const struct folder_options *options);

void folder_free(struct folder *folder);

/* All zero is before the first file. */
struct folder_cursor {
    size_t entry;
    const char *subfolder;
};

/* Replaces `path` by that of the next file, with a NUL. Call it `count` times at most. */
MUST_CHECK int folder_next(const struct folder *folder, struct folder_cursor *cursor,
                           struct buffer *path);

/* How many bytes the files to read have; 0 if it is no folder. */
uint64_t folder_size(const char *path, const struct folder_options *options);

/* The last part of the path of a folder, even if it is given as "." or ends in a slash. */
struct phrase folder_name(const char *path);

#endif
