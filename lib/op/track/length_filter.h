/* Rows wait here, in order, until it is known whether their tracks are long enough to be listed. */
#ifndef OP_LENGTH_FILTER_H
#define OP_LENGTH_FILTER_H

#include "op/track/track_link.h"

/* A row of the result. */
struct track_row {
    double track;
    double frame;
    double time;
    struct vector place;
};

/* Set `min_length` and leave the rest zero. */
struct ledger {
    uint64_t min_length;
    uint64_t listed; /* tracks so far */

    struct buffer waiting;
    size_t released; /* of those, at the front */
    struct buffer accounts;
    size_t reviewed; /* the account that was last looked at for reuse */
};

/* Opens an account for a new track, and gives its number. It may be that of a track which cannot
 * go on in `frame`. */
MUST_CHECK int ledger_open(struct ledger *ledger, const struct link_limits *limits, int64_t frame,
                           size_t *account);

MUST_CHECK int ledger_enter(struct ledger *ledger, size_t account,
                            const struct detection *detection);

/* Appends to `rows` what no longer has to wait, given that all before `frame` has been entered.
 * INT64_MAX is the end. */
MUST_CHECK int ledger_release(struct ledger *ledger, const struct link_limits *limits,
                              int64_t frame, struct buffer *rows);

void ledger_free(struct ledger *ledger);

#endif
