/* OpenBLAS, loaded on first use. It runs on our threads, one call on each, and never on its own. */
#ifndef DEVICE_HOST_BLAS_H
#define DEVICE_HOST_BLAS_H

#include "device/backend.h"

/* From the CBLAS standard, so that building needs no OpenBLAS. */
enum {
    CBLAS_ROW_MAJOR = 101,
    CBLAS_NO_TRANS = 111,
    CBLAS_TRANS = 112
};

/* The state of an open device. Bad arguments make these print on standard output and return, so
 * callers check all sizes first. */
struct blas {
    void (*sgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                  const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);
    void (*dgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, double alpha,
                  const double *a, int lda, const double *b, int ldb, double beta, double *c,
                  int ldc);
};

/* OpenBLAS hangs if it cannot map its buffers. This fails if the address space is too small for
 * them. */
MUST_CHECK int blas_check_room(unsigned threads);

#endif
