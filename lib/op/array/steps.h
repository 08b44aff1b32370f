/* Steps that change how records are typed, shaped or grouped. Each is a source that owns `in`, even
 * on failure, and gives NULL if `in` is NULL, so that steps chain. A step refuses shards whose cut
 * would change its result. */
#ifndef OP_STEPS_H
#define OP_STEPS_H

#include "base/cpu.h"
#include "stream/source.h"

/* Converts as kernels/array/convert.h says. A value outside the range of the type is an error,
 * unless it is a pixel or `saturate` is set: then it becomes the nearest finite value, and NaN the
 * integer 0. */
MUST_CHECK struct source *step_dtype(struct source *in, enum dtype dtype, bool saturate,
                                     enum isa isa);

/* Changes nothing, but fails at an integer that f64 would round. */
MUST_CHECK struct source *step_require_f64(struct source *in);

/* A record that has the column names of `model` in another order gets them in that order, and any
 * other passes as it is. `model` is borrowed, and is read as each record begins. */
MUST_CHECK struct source *step_columns_like(struct source *in, const struct record *model);

/* All records with several named columns get them in one order: that of `first`, which may be NULL,
 * or else of the first that has names. Other names are an error. */
MUST_CHECK struct source *step_same_columns(struct source *in, const struct record *first);

/* Stores payloads as runs, or not. */
MUST_CHECK struct source *step_sparse(struct source *in, bool sparse);

/* Axis `unknown`, unless that is MAX_RANK, gets the length that makes the elements fit. */
MUST_CHECK struct source *step_reshape(struct source *in, const struct shape *shape,
                                       unsigned unknown);

/* Axis i of the result is axis axes[i] of a record, which must have `rank` axes. */
MUST_CHECK struct source *step_permute(struct source *in, const unsigned *axes, unsigned rank);

/* Each row becomes a record, with a frame number. */
MUST_CHECK struct source *step_unstack(struct source *in);

/* These two pair columns as step_same_columns does.
 * Each `count` records, and those left at the end, become one with a new first axis. */
MUST_CHECK struct source *step_stack(struct source *in, uint64_t count);

/* All records become one, joined by rows. */
MUST_CHECK struct source *step_concat(struct source *in);

#endif
