/* Takes part of a sparse record, in time and memory proportional to what it stores. */
#ifndef OP_SLICE_SPARSE_H
#define OP_SLICE_SPARSE_H

#include "op/array/scatter.h"
#include "op/array/subscript.h"
#include "stream/segment.h"

/* All zero is ready. It keeps its memory from record to record. */
struct sparse_slicer {
    struct segment_reader reader;
    struct segment_writer writer;
    struct scatter scatter; /* where an axis runs backward */
};

/* Writes the whole of `result`, which is neither open nor empty. */
MUST_CHECK int slice_sparse(struct sparse_slicer *slicer, const struct window *window,
                            struct source *in, const struct record *result, struct sink *out);
void sparse_slicer_free(struct sparse_slicer *slicer);

#endif
