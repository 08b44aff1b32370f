/* The types and shapes of one product, by NumPy's rules. */
#ifndef OP_PRODUCT_H
#define OP_PRODUCT_H

#include "kernels/matmul/gemm.h"
#include "op/matmul/matmul.h"

/* An operand seen as a stack of matrices, after any transposition. */
struct matrices {
    struct shape batch;
    uint64_t rows;
    uint64_t columns;
};

struct matrices matrices_of_b(const struct record *b, bool transposed);

/* As NumPy promotes, but with no result narrower than 32 bits. */
enum gemm_kind product_kind(enum dtype a, enum dtype b);

/* The result is a run of rows, each of which is one row of A times one matrix of B. */
struct product {
    enum gemm_kind kind;
    struct shape shape; /* of the result */
    uint64_t depth;
    uint64_t columns;
    uint64_t matrix_rows; /* that follow one another with the same matrix of B */
    bool repeats_a;       /* broadcasting uses a matrix of A more than once */

    struct shape batch;
    uint64_t a_steps[MAX_RANK]; /* matrices, for a step along each axis of the batch */
    uint64_t b_steps[MAX_RANK];
    uint64_t b_first; /* the matrix of B that goes with the first row of a shard */
};

/* Whether the first axis of A must be known before the product can be described. */
bool product_needs_length(const struct record *a, const struct record *b,
                          struct matmul_options options);

/* `rows_shard` is the shard that A is a piece of, if it was cut by rows. */
MUST_CHECK int product_describe(struct product *product, const struct record *a,
                                const struct record *b, struct matmul_options options,
                                const struct shard *rows_shard);

/* Where row `row` of the result comes from. */
uint64_t product_a_row(const struct product *product, uint64_t row);
uint64_t product_b_matrix(const struct product *product, uint64_t row);

/* The result's header, with the tags of A and B that still hold. */
MUST_CHECK int product_record(const struct product *product, const struct record *a,
                              const struct record *b, struct matmul_options options,
                              struct record *result);

#endif
