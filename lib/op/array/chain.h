/* The steps of tmap, read from its words, with their operands loaded. */
#ifndef OP_CHAIN_H
#define OP_CHAIN_H

#include "kernels/array/map.h"
#include "stream/block.h"
#include "stream/record.h"

/* f32 holds every integer up to this. */
#define F32_EXACT_LIMIT 0x1p24

struct map_step {
    enum map_op op;
    const char *word; /* that gave the operand, or NULL if the step has none */
    bool is_list;
    bool is_file;
    bool is_inexact; /* as an integer: it was not whole as written, or f64 has changed it */

    /* One from F32_EXACT_LIMIT on, written in digits alone or in a file of an integer type. */
    bool has_large_integer;

    struct record record; /* numbers are f64, or i64 or u64 if they need to be to stay exact */
    struct block values;
};

/* All zero is empty. */
struct chain {
    struct map_step *steps;
    size_t count;
    bool normalizes;
};

/* Borrows the words. `threads` are for reading files. */
MUST_CHECK int chain_parse(struct chain *chain, char *const *words, size_t count, unsigned threads);

/* Hashes the steps and the values and column names of their operands. */
uint64_t chain_hash(const struct chain *chain, uint64_t hash);

void chain_free(struct chain *chain);

#endif
