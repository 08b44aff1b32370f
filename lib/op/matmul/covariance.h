/* The covariance of columns, from parts that each cover some rows: blocks in tmatmul, and shards in
 * tgather. Each part is about its own means, so a large common offset costs no digits. */
#ifndef OP_COVARIANCE_H
#define OP_COVARIANCE_H

#include "stream/sink.h"

struct covariance_part {
    uint64_t terms;
    const double *means;
    const double *products; /* sums of products of differences from those: the upper triangle */
    size_t stride;
};

/* All zero is ready for covariance_start or covariance_add_record. */
struct covariance {
    size_t width;
    uint64_t terms;
    double *means; /* and after them a square of products, as in a partial record */
};

MUST_CHECK int covariance_start(struct covariance *covariance, size_t width);
MUST_CHECK int covariance_add(struct covariance *covariance, struct covariance_part part);

/* Adds the payload of a partial record, whose shape is that of any before it. */
MUST_CHECK int covariance_add_record(struct covariance *covariance, struct source *source,
                                     uint64_t terms);

/* Each writes a payload, of the result or of a partial record, and then needs a new start. */
MUST_CHECK int covariance_write(struct covariance *covariance, struct sink *out);
MUST_CHECK int covariance_write_partial(struct covariance *covariance, struct sink *out);

void covariance_free(struct covariance *covariance);

#endif
