/* How the rows of A are cut into blocks, and how many of those run at once. */
#ifndef OP_MATMUL_CUT_H
#define OP_MATMUL_CUT_H

#include "op/matmul/operation.h"

struct matmul_cut {
    size_t block_rows;
    unsigned workers; /* with 1, each job has the device alone */
};

/* `rows` is UINT64_MAX if A is open. */
struct matmul_cut matmul_cut_rows(const struct op_plan *plan, uint64_t rows);

#endif
