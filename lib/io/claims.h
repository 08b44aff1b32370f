/* Which source each output path was taken for. Memory holds only a hash of each path; the names of
 * the sources, which only a message needs, go to a temporary file once they are many. */
#ifndef IO_CLAIMS_H
#define IO_CLAIMS_H

#include "base/set.h"
#include "stream/spill.h"

/* All zero is none. */
struct claims {
    struct set paths;
    struct buffer recent; /* the entries that are not in the spill yet */
    struct spill spill;
};

/* Fails, naming both sources, if the path was taken before. `source` may be NULL. */
MUST_CHECK int claims_add(struct claims *claims, const char *path, const char *source);

void claims_free(struct claims *claims);

#endif
