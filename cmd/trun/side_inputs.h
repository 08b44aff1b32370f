/* The files on this machine that a command reads besides its standard input. */
#ifndef CMD_TRUN_SIDE_INPUTS_H
#define CMD_TRUN_SIDE_INPUTS_H

#include "base/set.h"
#include "cmd/trun/watch.h"
#include "remote/digest.h"

/* Set the first two, and leave the rest zero. */
struct side_inputs {
    bool hashes;        /* hash the contents of each file that is added */
    bool hashes_status; /* or rather its inode, size and times, so that it need not be read */
    struct digest content;
    struct watch watch;
    struct set paths;
    struct phrase unknown; /* why the list may be incomplete, or "" */
};

/* If the path is a regular file, watches it and hashes it. If it does not exist and `may_appear` is
 * set, watches for its creation. */
MUST_CHECK int side_inputs_add(struct side_inputs *inputs, const char *path, bool may_appear);

/* Records why the inputs are not all known. The first reason is kept. */
PRINTF_LIKE(2, 3) void side_inputs_set_unknown(struct side_inputs *inputs, const char *format, ...);

void side_inputs_free(struct side_inputs *inputs);

#endif
