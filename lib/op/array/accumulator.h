/* Folds layers of elements into one: the records of a stream, or the steps along an axis.
 *
 * Terms come in order, as segments whose offsets continue through the layers. What is skipped is
 * zero. A paged accumulator keeps state only for the pages in which something has been stored, and
 * gives the same bits as one that is not. */
#ifndef OP_ACCUMULATOR_H
#define OP_ACCUMULATOR_H

#include "device/backend.h"
#include "kernels/array/fold.h"
#include "op/array/page_map.h"
#include "stream/segment.h"

/* All zero is ready for accumulator_start, which keeps the memory. */
struct accumulator {
    struct fold_kernel kernel;
    struct pool *pool;
    uint64_t width;  /* elements in a layer */
    uint64_t layers; /* that are complete */
    uint64_t column; /* the elements of the next one so far */
    struct buffer values;
    struct buffer extras[FOLD_MAX_EXTRAS];
    struct buffer spare;

    bool paged;
    struct page_map pages;
    struct buffer layer; /* the terms of the next layer, by page, where its zeros matter */
};

void accumulator_start(struct accumulator *accumulator, struct host host, enum fold_op op,
                       enum dtype from, uint64_t width, bool sparse);

/* Gives the terms of a segment whose offset counts from the start of layer `base`. */
MUST_CHECK int accumulator_add(struct accumulator *accumulator, uint64_t base,
                               struct segment segment);

/* Completes so many layers in all. */
MUST_CHECK int accumulator_complete(struct accumulator *accumulator, uint64_t layers);

/* Continues with terms of another type, whose state is of the same type as the present one's. */
void accumulator_continue(struct accumulator *accumulator, enum dtype from, uint64_t layers);

/* Writes the output at `offset`, in the type of the record that is being written. */
MUST_CHECK int accumulator_write(struct accumulator *accumulator, enum fold_output output,
                                 struct segment_writer *writer, uint64_t offset);

void accumulator_free(struct accumulator *accumulator);

/* Sets the error for a kernel that has returned false, and returns -1. */
int fold_fail_overflow(const struct fold_kernel *kernel);

#endif
