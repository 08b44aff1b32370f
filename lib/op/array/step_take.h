/* The step that picks rows by a list. */
#ifndef OP_STEP_TAKE_H
#define OP_STEP_TAKE_H

#include "base/pool.h"
#include "op/array/row_list.h"
#include "stream/source.h"

/* As the steps of steps.h. It gives one record: the listed rows of all records, which are numbered
 * on from one to the next. It borrows and changes the list. */
MUST_CHECK struct source *step_take(struct source *in, struct row_list *list, struct pool *pool);

/* Resolves the list for an input, which it reads to the end and frees. If step_take has to do that,
 * it copies its whole input to a temporary file. */
MUST_CHECK int step_take_resolve(struct source *in, struct row_list *list);

#endif
