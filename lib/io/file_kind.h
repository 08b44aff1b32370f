/* What a file is, among the things that a folder of photos holds. */
#ifndef IO_FILE_KIND_H
#define IO_FILE_KIND_H

#include "base/error.h"

enum file_kind {
    FILE_IMAGE,
    FILE_VIDEO,
    FILE_UNREAD_IMAGE, /* a camera's raw file or the like, or an image with another extension */
    FILE_OTHER,
};

/* By the extension if that is known, so that a damaged x.png is reported when it is read. Else by
 * the first bytes, but x.png.bak is not read. */
MUST_CHECK int file_kind_find(const char *path, enum file_kind *kind);

bool path_suggests_video(const char *path);

/* Whether a path has the extension of an image, or is a regular file that begins as one. Returns 1,
 * 0 or -1. */
MUST_CHECK int path_is_still(const char *path);

#endif
