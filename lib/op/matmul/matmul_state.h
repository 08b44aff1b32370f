/* What the files of the product share: matmul.c holds B and chooses a way, matmul_rows.c streams
 * the rows of A, and matmul_terms.c streams a transposed A. */
#ifndef OP_MATMUL_STATE_H
#define OP_MATMUL_STATE_H

#include "op/matmul/operation.h"
#include "op/matmul/product.h"
#include "stream/stored_payload.h"

/* The buffers of one job. They last from record to record. */
struct matmul_slot {
    struct block a;
    struct buffer c;
    struct buffer totals; /* of spans */
    uint64_t first_row;
    size_t rows;
};

struct matmul {
    struct engine *engine;
    struct pool *pool;
    struct matmul_options options;

    struct record b;
    struct stored_payload b_data; /* as it came: another type of A needs another plan */
    uint64_t b_hash;
    bool b_hashed;

    struct choice choice;
    struct op_plan *plan;

    struct product product; /* the current one */
    struct record result;
    struct stored_payload a_data; /* if broadcasting repeats it */
    struct matmul_slot *slots;
    size_t slot_count;
};

/* For some rows of the current product: the first counts them, and says whether another device
 * would by now be better. The second, while no job is under way, replaces the plan. */
bool matmul_outgrows_plan(struct matmul *matmul, const struct record *a, uint64_t rows);
MUST_CHECK int matmul_make_plan(struct matmul *matmul, const struct record *a, uint64_t rows);

/* Each writes the payload of the current product, none of whose sizes is 0. `rows` is the number
 * of its rows, or UINT64_MAX if A is open. */
MUST_CHECK int matmul_by_rows(struct matmul *matmul, struct source *a, uint64_t rows,
                              struct sink *out);
MUST_CHECK int matmul_by_terms(struct matmul *matmul, struct source *a, struct sink *out);

/* Whether matmul_by_terms suits this A, as it is stored. */
bool matmul_terms_fit(const struct matmul *matmul, const struct record *a);

/* Fails if an operand holds a u64 that an integer product cannot take. */
MUST_CHECK int matmul_check_operand(enum gemm_kind kind, enum dtype dtype, const void *data,
                                    size_t size);

/* Around the spans of a slot's results: zero the totals; then narrow them if there were several
 * spans, and fail on overflow. */
MUST_CHECK int matmul_begin_sums(const struct product *product, struct matmul_slot *slot);
MUST_CHECK int matmul_end_sums(const struct product *product, struct matmul_slot *slot);

/* Makes `count` results from `totals`, unless that is NULL, and fails on overflow. They start at
 * element `first` of the product. */
MUST_CHECK int matmul_narrow_sums(const struct product *product, void *c, const void *totals,
                                  size_t count, uint64_t first);

#endif
