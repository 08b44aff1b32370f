/* cuBLAS, by the rules of its manual. Sums are as inexact as a card's may be: each is one chain,
 * and tensor cores round it towards zero, as an A100's do. */
#include <cublas_v2.h>
#include <stdlib.h>

#include "base/size.h"
#include "kernels/common/half.h"
#include "tests/cuda/stand_in.h"

enum {
    BAND = 8,         /* rows that are summed side by side */
    TENSOR_TERMS = 8, /* that a tensor core adds at once */
    TENSOR_BITS = 24, /* that it keeps of each, below the leading one of the sum */
};

struct cublasContext {
    struct object object;
    CUstream stream;
    cublasMath_t mode;
    CUdeviceptr workspace;
    size_t workspace_size;
};

static cublasStatus_t status_of(CUresult result)
{
    return result == CUDA_SUCCESS               ? CUBLAS_STATUS_SUCCESS
           : result == CUDA_ERROR_OUT_OF_MEMORY ? CUBLAS_STATUS_ALLOC_FAILED
                                                : CUBLAS_STATUS_EXECUTION_FAILED;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_ALLOC_FAILED      ? "the resource allocation failed"
           : status == CUBLAS_STATUS_NOT_INITIALIZED ? "the library was not initialized"
                                                     : "the function failed to launch on the GPU";
}

/* Like the real one, this does not say that it is memory which it lacks. */
cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    CUresult result = enter_context(__func__, ALLOCATES);

    if (result == CUDA_SUCCESS)
        *handle = object_new("cublasCreate", sizeof **handle);
    return leave(result) == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    return status_of(
        leave_freeing(enter_context(__func__, FREES), "cublasCreate", (uintptr_t)handle));
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    CUresult result = enter_context(__func__, PLAIN);

    object_find("cublasCreate", (uintptr_t)handle);
    REQUIRE(!handle->stream, "two streams would share one workspace");
    if (result == CUDA_SUCCESS)
        handle->stream = object_find("cuStreamCreate", (uintptr_t)stream);
    return status_of(leave(result));
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size)
{
    CUresult result = enter_context(__func__, PLAIN);

    object_find("cublasCreate", (uintptr_t)handle);
    REQUIRE(handle->stream, "setting the stream will reset the workspace");
    REQUIRE(size >= 16 * KIB, "the workspace is too small");
    if (result == CUDA_SUCCESS) {
        handle->workspace = (uintptr_t)workspace;
        handle->workspace_size = size;
    }
    return status_of(leave(result));
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    CUresult result = enter_context(__func__, PLAIN);

    object_find("cublasCreate", (uintptr_t)handle);
    REQUIRE((mode & ~(unsigned)CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == 0,
            "this mode lowers the precision");
    if (result == CUDA_SUCCESS)
        handle->mode = mode;
    return status_of(leave(result));
}

/* Stored by columns. */
struct matrix {
    void *data;
    cudaDataType type;
    size_t row_step;
    size_t column_step;
};

struct gemm {
    struct work work;
    struct matrix a;
    struct matrix b;
    struct matrix c;
    size_t m;
    size_t n;
    size_t k;
    double alpha;
    double beta;
    bool tf32;
};

static size_t size_of(cudaDataType type)
{
    return type == CUDA_R_8I                           ? 1
           : type == CUDA_R_16F || type == CUDA_R_16BF ? 2
           : type == CUDA_R_64F                        ? 8
                                                       : 4;
}

static double value_at(const void *data, cudaDataType type, size_t index)
{
    switch (type) {
    case CUDA_R_8I:
        return ((const int8_t *)data)[index];
    case CUDA_R_32I:
        return ((const int32_t *)data)[index];
    case CUDA_R_16F:
        return float_from_f16(((const uint16_t *)data)[index]);
    case CUDA_R_16BF:
        return float_from_bf16(((const uint16_t *)data)[index]);
    case CUDA_R_32F:
        return ((const float *)data)[index];
    default:
        return ((const double *)data)[index];
    }
}

/* Keeps so many bits after the leading one. */
static double truncated(double value, unsigned kept)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    bits &= UINT64_MAX << (52 - kept);
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int exponent_of(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 52 & 0x7ff);
}

static double aligned_to(double sum, double term)
{
    int kept = TENSOR_BITS - (exponent_of(sum) - exponent_of(term));

    return kept < 0 ? 0 : kept < TENSOR_BITS ? truncated(term, (unsigned)kept) : term;
}

static double operand(const struct gemm *gemm, const struct matrix *of, size_t row, size_t column)
{
    double value = value_at(of->data, of->type, row * of->row_step + column * of->column_step);

    return gemm->tf32 ? truncated(value, 10) : value;
}

static void sum_band(const struct gemm *gemm, const double *band, size_t column, double sums[BAND])
{
    bool tensor = gemm->tf32 || size_of(gemm->a.type) == 2;
    bool single = gemm->a.type == CUDA_R_32F && !tensor;

    for (size_t term = 0; term < gemm->k; term++) {
        double b = operand(gemm, &gemm->b, term, column);

        if (tensor) {
            for (size_t i = 0; i < BAND; i++)
                sums[i] += aligned_to(sums[i], band[term * BAND + i] * b);
        } else {
            for (size_t i = 0; i < BAND; i++)
                sums[i] += band[term * BAND + i] * b;
        }
        if (single) {
            for (size_t i = 0; i < BAND; i++)
                sums[i] = (float)sums[i];
        } else if (tensor && (term + 1) % TENSOR_TERMS == 0) {
            for (size_t i = 0; i < BAND; i++)
                sums[i] = truncated(sums[i], 23);
        }
    }
}

static void store(const struct gemm *gemm, size_t index, double sum)
{
    const struct matrix *c = &gemm->c;
    double old = gemm->beta == 0 ? 0 : value_at(c->data, c->type, index);
    double value = gemm->alpha * sum + gemm->beta * old;

    if (c->type == CUDA_R_32I)
        ((int32_t *)c->data)[index] = (int32_t)value;
    else if (c->type == CUDA_R_32F)
        ((float *)c->data)[index] = (float)value;
    else
        ((double *)c->data)[index] = value;
}

static void run_gemm(const struct work *work)
{
    const struct gemm *gemm = (const struct gemm *)work;
    double *band = calloc(gemm->k * BAND, sizeof *band);

    REQUIRE(band, "the host is out of memory");
    for (size_t top = 0; top < gemm->m; top += BAND) {
        size_t rows = size_min(BAND, gemm->m - top);

        for (size_t term = 0; term < gemm->k; term++) {
            for (size_t i = 0; i < rows; i++)
                band[term * BAND + i] = operand(gemm, &gemm->a, top + i, term);
        }
        for (size_t column = 0; column < gemm->n; column++) {
            double sums[BAND] = {0};

            sum_band(gemm, band, column, sums);
            for (size_t i = 0; i < rows; i++)
                store(gemm, top + i + column * gemm->c.column_step, sums[i]);
        }
    }
    free(band);
}

/* `rows` and `columns` are those after the operation. Tensor cores want 16-byte addresses. */
static struct matrix take(struct work *work, const void *address, cudaDataType type, int leading,
                          cublasOperation_t operation, size_t rows, size_t columns)
{
    bool transposed = operation == CUBLAS_OP_T;
    size_t height = transposed ? columns : rows;
    size_t width = transposed ? rows : columns;
    size_t step = (size_t)leading;

    REQUIRE(transposed || operation == CUBLAS_OP_N, "the operation is neither N nor T");
    REQUIRE(leading > 0 && step >= height, "a leading dimension is %d, expected %zu", leading,
            height);
    return (struct matrix){
        work_reach(work, (uintptr_t)address, ((width - 1) * step + height) * size_of(type), 16),
        type, transposed ? step : 1, transposed ? 1 : step};
}

static bool is_supported(cudaDataType operands, cudaDataType result, cublasComputeType_t compute)
{
    switch (compute) {
    case CUBLAS_COMPUTE_32I:
        return operands == CUDA_R_8I && result == CUDA_R_32I;
    case CUBLAS_COMPUTE_32F:
        return (operands == CUDA_R_16F || operands == CUDA_R_16BF || operands == CUDA_R_32F) &&
               result == CUDA_R_32F;
    case CUBLAS_COMPUTE_32F_FAST_TF32:
        return operands == CUDA_R_32F && result == CUDA_R_32F && current->major >= 8;
    case CUBLAS_COMPUTE_64F:
        return operands == CUDA_R_64F && result == CUDA_R_64F;
    default:
        return false;
    }
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void *alpha,
                            const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo)
{
    CUresult result = enter_context(__func__, ALLOCATES);

    object_find("cublasCreate", (uintptr_t)handle);
    REQUIRE(m > 0 && n > 0 && k > 0 && algo == CUBLAS_GEMM_DEFAULT,
            "a size or the algorithm is wrong");
    REQUIRE(Atype == Btype && is_supported(Atype, Ctype, computeType),
            "the types do not go together");
    REQUIRE(Atype != CUDA_R_8I || (transa == CUBLAS_OP_T && transb == CUBLAS_OP_N &&
                                   (m | k | lda | ldb | ldc) % 4 == 0),
            "8-bit products must be TN, in multiples of 4");
    REQUIRE(size_of(Atype) != 2 || handle->mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION,
            "partial sums might be kept in 16 bits");
    if (result == CUDA_SUCCESS) {
        struct gemm *gemm = work_new(handle->stream, sizeof *gemm, run_gemm);

        if (handle->workspace)
            work_reach(&gemm->work, handle->workspace, handle->workspace_size, 256);
        gemm->m = (size_t)m;
        gemm->n = (size_t)n;
        gemm->k = (size_t)k;
        gemm->a = take(&gemm->work, A, Atype, lda, transa, gemm->m, gemm->k);
        gemm->b = take(&gemm->work, B, Btype, ldb, transb, gemm->k, gemm->n);
        gemm->c = take(&gemm->work, C, Ctype, ldc, CUBLAS_OP_N, gemm->m, gemm->n);
        gemm->alpha = value_at(alpha, Ctype, 0);
        gemm->beta = value_at(beta, Ctype, 0);
        gemm->tf32 = Atype == CUDA_R_32F &&
                     setting("NVIDIA_TF32_OVERRIDE", computeType == CUBLAS_COMPUTE_32F_FAST_TF32);
        gemm->work.computes = true;
        work_submit(&gemm->work);
    }
    return status_of(leave(result));
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float *alpha,
                           const float *A, int lda, const float *B, int ldb, const float *beta,
                           float *C, int ldc)
{
    return cublasGemmEx(handle, transa, transb, m, n, k, alpha, A, CUDA_R_32F, lda, B, CUDA_R_32F,
                        ldb, beta, C, CUDA_R_32F, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
