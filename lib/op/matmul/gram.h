/* X'X, or the covariance of the columns of X, for each record X. Rows stream in blocks, so memory
 * follows the size of the result alone. */
#ifndef OP_GRAM_H
#define OP_GRAM_H

#include "device/engine.h"
#include "stream/sink.h"

struct gram_options {
    bool covariance;
    bool tf32; /* a GPU may round f32 operands to 11 bits */
};

struct gram;

MUST_CHECK struct gram *gram_new(struct engine *engine, struct gram_options options);
void gram_free(struct gram *gram);

/* Whether the current record of `x` has fewer rows than columns. This may skip some of it. */
MUST_CHECK int gram_is_wide(struct source *x, bool *is_wide);

/* Writes the result for the current record of `x`: a partial one, if its rows go on in other
 * shards.
 */
MUST_CHECK int gram_record(struct gram *gram, struct source *x, struct sink *out);

#endif
