/* Small files in the user's cache folder, $XDG_CACHE_HOME/tensorutils. Any may be missing or
 * damaged, so their readers check them. */
#ifndef BASE_CACHE_H
#define BASE_CACHE_H

#include "base/buffer.h"

/* Sets `path` to the path of a cache file. Fails if the user has no home folder. */
MUST_CHECK int cache_path(const char *name, struct buffer *path);

/* Reads a file into `contents`, followed by a NUL. Returns false unless it is a readable regular
 * file of at most `limit` bytes. */
bool cache_read(const char *name, size_t limit, struct buffer *contents);

/* Creates the folder, and replaces the file atomically. Errors name the file. */
MUST_CHECK int cache_write(const char *name, const void *data, size_t size);

#endif
