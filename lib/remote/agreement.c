#include "remote/agreement.h"

#include <inttypes.h>

#include "remote/fresh.h"

static int fail_no_output(const struct agreement *empty, const struct agreement *other)
{
    return fail("found no output for shard %" PRIu64
                " from %s, expected some as for shard %" PRIu64,
                empty->marks.index, empty->origin, other->marks.index);
}

int agreement_check(struct agreement *agreement, const struct stored_shard *result,
                    const char *origin)
{
    struct source *source = stored_shard_open(result, "result");

    if (!source)
        return -1;

    const struct agreement found = {origin, source->shard};
    source_free(source);
    if (!agreement->origin)
        *agreement = found;
    if (found.marks.fingerprint == agreement->marks.fingerprint)
        return 0;
    if (found.marks.fingerprint == FRESH_NO_OUTPUT)
        return fail_no_output(&found, agreement);
    if (agreement->marks.fingerprint == FRESH_NO_OUTPUT)
        return fail_no_output(agreement, &found);
    return fail("shard %" PRIu64 " from %s is foreign: found fingerprint %016" PRIx64
                ", expected %016" PRIx64 " like shard %" PRIu64
                " from %s; they read different data under one name, or had different options",
                found.marks.index, origin, found.marks.fingerprint, agreement->marks.fingerprint,
                agreement->marks.index, agreement->origin);
}
