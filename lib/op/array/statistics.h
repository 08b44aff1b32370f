/* A summary of a record's values, in one pass. */
#ifndef OP_STATISTICS_H
#define OP_STATISTICS_H

#include "stream/source.h"

/* NaNs are counted and otherwise left out. With no other values the four figures are NaN. */
struct statistics {
    double min;
    double max;
    double mean;
    double deviation; /* of the population */
    uint64_t nonzero;
    uint64_t nans;
};

/* Reads the payload of the current record. Sparse zeros cost nothing. */
MUST_CHECK int statistics_of(struct source *source, struct statistics *statistics);

#endif
