/* The marks around a shard: see "Shards" in tsr(5). */
#ifndef STREAM_SHARD_H
#define STREAM_SHARD_H

#include <stdbool.h>
#include <stdint.h>

/* The numbers are tsr(5)'s. They are also bits, for sets of cuts. */
enum cut {
    CUT_ROWS = 1,   /* the shards' records are pieces of one tensor */
    CUT_FRAMES = 2, /* the shards' records follow one another */
    CUT_ANY = CUT_ROWS | CUT_FRAMES,
};

#define SHARD_INPUT_TAG "input"

enum {
    SHARD_INPUT_PAIRS = 3
};

struct shard {
    uint64_t fingerprint; /* of the job: the source, the cut and every tool since */
    uint64_t index;
    enum cut cut;
    uint64_t first;   /* the rows or frames of the source that come before it */
    uint64_t overlap; /* the frames of lead-in that a later tool may count on */

    /* Pairs of hashes: what the input is, or 0, and what state it was in. Shards that name one
     * input must agree on its state. */
    int64_t input[SHARD_INPUT_PAIRS][2];

    /* Known once the shard has closed. */
    uint64_t length; /* its rows or frames of the source, without lead-in */
    bool last;
};

static inline const char *cut_name(enum cut cut)
{
    return cut == CUT_ROWS ? "rows" : "frames";
}

#endif
