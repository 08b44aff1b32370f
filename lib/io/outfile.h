/* A named output that replaces its file only on success.
 *
 * The bytes go to a file without a name in the same folder, so not even SIGKILL leaves a temporary
 * file behind. Where the file system cannot do that they go to a hidden name: see staged_file.h.
 * Devices, FIFOs and /dev/stdout are written in place. */
#ifndef IO_OUTFILE_H
#define IO_OUTFILE_H

#include "io/staged_file.h"
#include "stream/output.h"

struct outfile;

/* NULL or "-" is standard output. A symbolic link is followed, and an old file's permissions are
 * kept. */
MUST_CHECK struct outfile *outfile_open(const char *path);

/* The open descriptor that such a path stands for, as /dev/stdout does; or -1. */
int outfile_descriptor(const char *path);

/* Whether two such paths lead to one descriptor, or to one name in one folder. */
bool outfile_is_same(const char *path, const char *other);

struct output *outfile_output(struct outfile *file);

/* Flushes, closes and puts the file in its place. One that replaces another is synced first. */
MUST_CHECK int outfile_commit(struct outfile *file);

/* The same, but a file that would replace another joins `replacements` instead, if that is set. */
MUST_CHECK int outfile_commit_or_stage(struct outfile *file, struct staged_files *replacements);

/* Without a commit, leaves the path as it was. */
void outfile_free(struct outfile *file);

#endif
