/* Takes part of each record, reading as little of it as it can. */
#ifndef OP_SLICE_H
#define OP_SLICE_H

#include "base/pool.h"
#include "op/array/subscript.h"
#include "stream/sink.h"

struct slicer;

/* Borrows both. */
MUST_CHECK struct slicer *slicer_new(const struct subscripts *subscripts, struct pool *pool);
void slicer_free(struct slicer *slicer);

MUST_CHECK int slicer_record(struct slicer *slicer, struct source *in, struct sink *out);

#endif
