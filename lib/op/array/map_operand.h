/* An operand of tmap as the current record needs it: in the working type, with its columns in the
 * record's order, and broadcast. */
#ifndef OP_MAP_OPERAND_H
#define OP_MAP_OPERAND_H

#include "op/array/broadcast.h"
#include "op/array/chain.h"
#include "op/array/columns.h"

/* All steps are applied to this many elements at a time, within the level 1 cache. */
enum {
    MAP_STRIP = 2048
};

struct operand_values {
    const void *data;
    struct buffer converted;
    struct buffer tiled; /* a short operand that only repeats, many times over */
};

/* All zero is ready. It keeps its values from record to record while they stay the same. */
struct map_operand {
    struct shape shape;

    struct buffer paired_with; /* the names that `reordered` follows; empty if it is not in use */
    struct buffer reordered;

    enum dtype dtype;             /* of the values; DTYPE_NONE if they must be made again */
    bool is_split;                /* as kernels/array/map_exact.h says */
    struct operand_values values; /* or their low parts */
    struct operand_values high;   /* no data if all would be 0 */

    struct broadcast plan;
    uint64_t period; /* of one that only repeats, or 0 */
    uint64_t extent; /* of its tiled copy, or else of itself */
};

/* The shape of a step's operand against a record, with all its columns. */
struct shape map_operand_shape(const struct map_step *step, const struct record *record);

/* Sets the shape, and takes the operand's columns by these names if it has names too. */
MUST_CHECK int map_operand_pair(struct map_operand *operand, const struct map_step *step,
                                const struct record *record, struct column_names names);

/* Then makes the values, for a result that is not empty. */
MUST_CHECK int map_operand_prepare(struct map_operand *operand, const struct map_step *step,
                                   enum isa isa, const struct record *result, bool split);

/* Applies a step, with `part` of its operand, to `count` values at `offset` of the result. `out`
 * may be `in`. */
void map_operand_apply(const struct map_operand *operand, const struct operand_values *part,
                       const struct map_loops *loops, enum map_op op, void *out, const void *in,
                       uint64_t offset, size_t count);

void map_operand_free(struct map_operand *operand);

#endif
