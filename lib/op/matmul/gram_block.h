/* X'X for one block of rows, on a device. */
#ifndef OP_GRAM_BLOCK_H
#define OP_GRAM_BLOCK_H

#include "base/buffer.h"
#include "op/matmul/operation.h"

/* The product of a block by itself as a problem of matmul, whose `depth` is the rows of the block.
 */
struct matmul_problem gram_problem(enum dtype dtype, size_t depth, size_t width, bool reduced);

/* Whether the device computes one triangle only. Just then may several blocks run at once. */
bool gram_uses_symmetry(const struct device *device, enum gemm_kind kind);

/* How many threads could share one such block. */
size_t gram_block_parts(const struct matmul_problem *problem);

struct gram_block {
    struct matmul_problem problem;
    const void *x;
    bool alone; /* no other block is under way, so this one may spread over the whole device */

    struct buffer *scratch; /* one for each thread, kept from block to block */
    unsigned worker;

    struct buffer *c; /* gets at least the upper triangle, in the result type */
    size_t stride;    /* is set to the elements in a row of that */
};

MUST_CHECK int gram_block_run(struct device *device, struct gram_block *block);

#endif
