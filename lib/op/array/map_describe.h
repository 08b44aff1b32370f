/* The shape and tags of what tmap's steps make of a record. */
#ifndef OP_MAP_DESCRIBE_H
#define OP_MAP_DESCRIBE_H

#include "op/array/map_operand.h"

/* Whether some rows of the record give the same rows of the result, wherever they lie. */
bool map_treats_rows_alike(const struct chain *chain, const struct record *record);

/* Pairs the operands, one for each step, with the record, and describes a result of type `dtype`.
 */
MUST_CHECK int map_describe(const struct chain *chain, struct map_operand *operands,
                            const struct record *record, enum dtype dtype, struct record *result);

#endif
