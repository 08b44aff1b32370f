/* Under --shards each host reads the data itself. This checks that their results are of one job. */
#ifndef REMOTE_AGREEMENT_H
#define REMOTE_AGREEMENT_H

#include "remote/stored_shard.h"

/* All zero is the state before any result. */
struct agreement {
    const char *origin; /* of the first result */
    struct shard marks;
};

/* Fails unless the result has the fingerprint of the first one. Borrows `origin`, which names a
 * host or a folder. */
MUST_CHECK int agreement_check(struct agreement *agreement, const struct stored_shard *result,
                               const char *origin);

#endif
