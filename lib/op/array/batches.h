/* Turns a dense payload into another in batches that do not depend on one another, on all threads,
 * overlapped with reading and writing. */
#ifndef OP_BATCHES_H
#define OP_BATCHES_H

#include "device/engine.h"
#include "stream/sink.h"

/* The input of a batch. It and its result stay in the level 2 cache, yet it is worth mapping. */
#define BATCH_SIZE (256 * KIB)

struct batch {
    struct block in;
    uint64_t first; /* units before it */
    size_t count;   /* units in it */
    struct buffer out;
    struct buffer scratch;
};

struct batch_work {
    struct source *in;
    struct sink *out;
    size_t in_unit; /* bytes; neither is 0 */
    size_t out_unit;

    /* Sets `in` and `count`, which is 0 at the end. By default the next units of the payload. */
    int (*read)(void *context, struct batch *batch);

    /* Fills `out`, which has room for `count` units. Runs on several threads at once. */
    int (*compute)(void *context, struct batch *batch);
    void *context;
};

/* All zero is ready. It keeps its memory from record to record. */
struct batches {
    struct batch *slots;
    size_t count;
};

/* Writes the payload, but neither begins nor ends the record. `pool` may be NULL. */
MUST_CHECK int batches_run(struct batches *batches, const struct batch_work *work,
                           struct pool *pool);
void batches_free(struct batches *batches);

/* What folds and maps may use of the processor: for the `ref` backend, plain C and no pool. */
MUST_CHECK int elementwise_host(struct engine *engine, const char *what, struct host *host);

#endif
