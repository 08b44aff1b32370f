/* Gives a record's payload with its axes permuted: as the rows arrive if the first axis stays, and
 * otherwise once it has all come. Of a huge sparse record it moves only what is stored. */
#ifndef OP_PERMUTER_H
#define OP_PERMUTER_H

#include "format/reorder.h"
#include "op/array/scatter.h"
#include "stream/segment.h"

/* All zero is ready, and it may serve record after record. */
struct permuter {
    struct source *in;
    unsigned axes[MAX_RANK];
    enum {
        PERMUTE_ROWS,
        PERMUTE_STORED,
        PERMUTE_SPARSE,
    } method;
    bool loaded; /* the stored, or the scatter */

    struct block rows;
    struct buffer permuted;

    struct reorder reorder;

    struct segment_reader reader;
    struct scatter scatter;
    size_t given;    /* of the scatter's elements */
    uint64_t passed; /* of the result's */
    struct runs runs;
};

/* Axis i of the result is axis axes[i] of the current record of `in`, which is unread. An open
 * record is settled if need be. */
MUST_CHECK int permuter_start(struct permuter *permuter, struct source *in, const unsigned *axes);

/* As source_ops.piece. */
MUST_CHECK int permuter_piece(struct permuter *permuter, struct piece *piece);

void permuter_free(struct permuter *permuter);

/* The same as a source whose current record is the permuted one, without tags. It borrows `in`. */
MUST_CHECK struct source *permuted_record(struct source *in, const unsigned *axes);

#endif
