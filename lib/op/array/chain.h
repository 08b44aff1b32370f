/* The steps of tmap, read from its words, with their operands loaded. */
#ifndef OP_CHAIN_H
#define OP_CHAIN_H

#include "kernels/array/map.h"
#include "stream/block.h"
#include "stream/record.h"

/* f32 holds every integer up to this. */
#define F32_EXACT_LIMIT 0x1p24

/* `where A B` is two steps, with an operand each. */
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

/* In the order of enum map_op, then "clip", and then NULL. */
extern const char *const map_step_names[];

/* How many words after this one are its operands, or -1 if it names no step. */
int map_step_operand_count(const char *word);

/* All zero is empty. */
struct chain {
    struct map_step *steps;
    size_t count;
    const char *row_step; /* the name of the first that works on whole rows, or NULL */
};

/* Borrows the words. Those that are neither steps nor their operands name inputs: they are moved to
 * the front, and *count becomes their number. `threads` are for reading files. */
MUST_CHECK int chain_parse(struct chain *chain, char **words, size_t *count, unsigned threads);

/* Hashes the steps and the values and column names of their operands. */
uint64_t chain_hash(const struct chain *chain, uint64_t hash);

void chain_free(struct chain *chain);

#endif
