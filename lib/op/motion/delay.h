/* Holds records in a spill until they are due, to synchronize the frames of cameras. */
#ifndef OP_DELAY_H
#define OP_DELAY_H

#include "stream/sink.h"
#include "stream/spill.h"

/* All zero is empty. */
struct delay {
    struct spill spill;
    struct buffer waiting; /* by the time that each is due, then by rank */
};

MUST_CHECK int delay_add(struct delay *delay, int64_t due, size_t rank, const struct record *record,
                         const struct piece *payload);

/* Frees a rank, by raising it and all higher ones among those that wait. */
void delay_insert_rank(struct delay *delay, size_t rank);

/* Writes all that are due by `now`, flagged `lead_in` or not. */
MUST_CHECK int delay_release(struct delay *delay, int64_t now, bool lead_in, struct sink *out);

/* Drops what still waits, and leaves the delay empty. */
void delay_free(struct delay *delay);

#endif
