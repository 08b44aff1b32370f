#include "backend/backend.h"
#include "backend/matmul.h"

const struct backend *const backends[] = {&backend_ref, &backend_cpu, &backend_blas, NULL};

const struct implementation implementations[] = {
    {OPERATION_MATMUL, &backend_ref, &ref_matmul.offer},
    {OPERATION_MATMUL, &backend_cpu, &cpu_matmul.offer},
    {OPERATION_MATMUL, &backend_blas, &blas_matmul.offer},
    {0},
};
