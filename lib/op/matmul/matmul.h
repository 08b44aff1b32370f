/* A @ B as NumPy means it, for each record of A, with B held once. */
#ifndef OP_MATMUL_H
#define OP_MATMUL_H

#include "device/engine.h"
#include "stream/sink.h"

struct matmul_options {
    bool transpose_a; /* these swap the last two axes, and leave a vector as it is */
    bool transpose_b;
    bool tf32; /* a GPU may round f32 operands to 11 bits */
};

struct matmul;

/* Takes the current record of `b`, and does not depend on that source afterwards. */
MUST_CHECK struct matmul *matmul_new(struct engine *engine, struct source *b,
                                     struct matmul_options options);
void matmul_free(struct matmul *matmul);

/* Wraps A, as the steps of op/array/steps.h do: its named columns come in the order of B's, and
 * integers that a product in f64 would round are refused. */
MUST_CHECK struct source *matmul_open_a(const struct matmul *matmul, struct source *a);

/* Mixes B into the fingerprint of a shard, or refuses its cut. */
MUST_CHECK int matmul_mark(struct matmul *matmul, struct shard *shard);

/* Writes the product of the current record of `a`, as its rows arrive. */
MUST_CHECK int matmul_record(struct matmul *matmul, struct source *a, struct sink *out);

#endif
