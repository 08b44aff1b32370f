/* Making and comparing arrays of any type. */
#ifndef TESTS_CONFORMANCE_SAMPLES_H
#define TESTS_CONFORMANCE_SAMPLES_H

#include "base/dtype.h"
#include "kernels/common/span.h"
#include "tests/conformance/suite.h"

/* A guarded array of these values, which it frees. */
void *samples_from(enum dtype dtype, double *values, size_t count);

/* Free the result. */
double *samples_to_doubles(enum dtype dtype, const void *samples, size_t count);

/* Guarded noise, rich in the extremes that make sums overshoot. Integers go up to `largest`. Floats
 * lie around 0 to 1, with a NaN or an infinity now and then. */
void *samples_new(enum dtype dtype, unsigned largest, size_t count);

/* A guarded copy of the rows of a plane up to the end of `reach`, with those before it poisoned. It
 * has (reach.first + reach.count) * row_size bytes. */
void *samples_within(const void *plane, size_t row_size, struct span reach);

/* Bit for bit if `exact`; else integers within 1, and floats within 1e-5. */
void samples_compare(bool exact, enum dtype dtype, const void *got, const void *expected,
                     size_t size);

#endif
