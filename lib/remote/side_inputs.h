/* The files on this machine that a command reads besides its standard input. */
#ifndef REMOTE_SIDE_INPUTS_H
#define REMOTE_SIDE_INPUTS_H

#include "base/set.h"
#include "remote/watch.h"

/* Set `hashes`, and leave the rest zero. */
struct side_inputs {
    bool hashes; /* read each file that is added */
    struct digest content;
    struct watch watch;
    struct set paths;
    struct phrase unknown; /* why these may not be all of them, or "" */
};

/* Watches a path and hashes its contents, if it leads to a regular file. If it leads nowhere and
 * `may_appear`, it is watched for that. */
MUST_CHECK int side_inputs_add(struct side_inputs *inputs, const char *path, bool may_appear);

/* Keeps the first reason that it is given. */
PRINTF_LIKE(2, 3) void side_inputs_set_unknown(struct side_inputs *inputs, const char *format, ...);

void side_inputs_free(struct side_inputs *inputs);

#endif
