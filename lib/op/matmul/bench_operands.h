/* Random matrices to multiply, and a check of their whole product that costs far less than it. */
#ifndef OP_MATMUL_BENCH_OPERANDS_H
#define OP_MATMUL_BENCH_OPERANDS_H

#include "op/bench/trial.h"
#include "op/matmul/operation.h"

/* A benchmark's struct has this as its first member. Its variant is the enum dtype of A and B. */
struct operands {
    struct trial trial;
    struct matmul_problem problem;
    struct buffer a;
    struct buffer b;
    struct buffer c;
    struct buffer scratch;
};

/* clang-format off */
#define PRODUCT(type, rows, depth, columns) \
    &(const enum dtype){DTYPE_##type}, {.product = {rows, depth, columns}}
/* clang-format on */

/* A benchmark's functions, or parts of them. */
void operands_describe(struct trial *trial);
MUST_CHECK int operands_start(struct trial *trial);
MUST_CHECK int operands_check(struct trial *trial);
void operands_stop(struct trial *trial);

#endif
