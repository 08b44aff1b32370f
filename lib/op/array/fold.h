/* Folds the records of a stream into one, element by element. */
#ifndef OP_FOLD_H
#define OP_FOLD_H

#include "device/engine.h"
#include "op/array/accumulator.h"

/* In the order of enum fold_op, and then NULL. */
extern const char *const fold_names[];

/* Whether integers are converted to f64, and so must be refused if that would round them. */
bool fold_works_in_f64(enum fold_op op);

/* Makes a record of terms describe their fold. */
void fold_describe(struct record *record, enum fold_op op);

/* Writes all that an accumulator has as `result`; or if the terms go on `across_cut`, as the
 * partial records that stand for it, and then `result` is changed. */
MUST_CHECK int fold_write(struct accumulator *accumulator, struct record *result, bool across_cut,
                          struct segment_writer *writer, struct sink *out);

struct fold;

/* With `scan`, the result so far is written after every record, and nothing at the end. */
MUST_CHECK struct fold *fold_new(struct engine *engine, enum fold_op op, bool scan);
void fold_free(struct fold *fold);

/* Loads a saved result, the current record of a source, for each run to start from. */
MUST_CHECK int fold_load(struct fold *fold, struct source *saved);

/* Wraps the input, as the steps of steps.h do, so that named columns come in one order. */
MUST_CHECK struct source *fold_pair_columns(const struct fold *fold, struct source *in);

MUST_CHECK int fold_mark(struct fold *fold, struct shard *shard);
MUST_CHECK int fold_record(struct fold *fold, struct source *in, struct sink *out);

/* Writes the result, if there was anything to fold, and starts afresh. `shard` may be NULL. */
MUST_CHECK int fold_flush(struct fold *fold, const struct shard *shard, struct sink *out);

#endif
