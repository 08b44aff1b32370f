/* Products in cuBLAS. */
#include <cublas_v2.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "device/cuda/cuda_device.h"

/* cuBLAS gets all the rows and columns of a tile, but only so many terms at a time. It adds them in
 * one chain, whose error grows with its length, and has no setting for that. Each further chain
 * costs a pass over C in the card's memory.
 *
 * Tensor cores round towards zero, so their errors do not cancel: a chain of n terms of one sign
 * loses about n * 1e-8. The tolerance of 1e-5 rules out 1,024 terms, let alone a whole tile. */
enum {
    HALF_CHAIN = 512,
    F32_CHAIN = 4096, /* long enough that the pass is negligible */
    F64_CHAIN = 2048, /* even equal terms, whose errors never cancel, lose less than 1e-13 */
};

/* The least that cuBLAS is documented to work with, and what NVIDIA advises for Hopper. */
#define LEAST_WORKSPACE (16 * KIB)
#define AMPLE_WORKSPACE (32 * MIB)

#define BLAS_FUNCTIONS(X)    \
    X(cublasGetStatusString) \
    X(cublasCreate)          \
    X(cublasDestroy)         \
    X(cublasSetStream)       \
    X(cublasSetWorkspace)    \
    X(cublasSetMathMode)     \
    X(cublasGemmEx)

static struct {
    BLAS_FUNCTIONS(LIBRARY_POINTER)
} blas;

#define SYMBOL(function) LIBRARY_SYMBOL(blas, function)
#define FILE_OF(major) "libcublas.so." LIBRARY_QUOTED(major)
static const struct library_symbol symbols[] = {BLAS_FUNCTIONS(SYMBOL){0}};

/* These functions are the same in versions 12 and 13, and a driver runs every older cuBLAS. */
struct cuda_library cuda_blas_library = {
    .title = "cuBLAS",
    .files = (const char *const[]){FILE_OF(CUBLAS_VER_MAJOR), FILE_OF(13), FILE_OF(12), NULL},
    .library = {symbols, .variable = "TENSORUTILS_CUBLAS"},
};

void cuda_blas_prepare(void)
{
    /* Set to 1, as it often is for other programs, this turns every f32 product into a TF32 one. */
    unsetenv("NVIDIA_TF32_OVERRIDE");

    /* Each handle allocates a workspace, even if it is then given ours. This one is 128 KiB. */
    setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8", 1);
}

#define BLAS_CALL(function, ...) check(#function, blas.function(__VA_ARGS__))

/* On a card that works, a handle fails to be initialised for lack of memory. */
static bool is_shortage(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_ALLOC_FAILED || status == CUBLAS_STATUS_NOT_INITIALIZED;
}

static int check(const char *function, cublasStatus_t status)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return 0;
    error_set(is_shortage(status) ? ERROR_DEVICE_MEMORY : ERROR_DEVICE, "%s: %s (cuBLAS error %d)",
              function, blas.cublasGetStatusString(status), (int)status);
    return -1;
}

static void *pointer_into(struct gpu_region region, size_t offset)
{
    CUdeviceptr address = cuda_address(region) + offset;
    void *pointer;

    memcpy(&pointer, &address, sizeof pointer);
    return pointer;
}

static struct gpu_buffer *workspace_new(struct gpu *gpu)
{
    size_t size = size_clamp(cuda_product_room(gpu), LEAST_WORKSPACE, AMPLE_WORKSPACE);
    struct gpu_buffer *ample = cuda_buffer_new(gpu, size_round_down(size, GPU_ALIGNMENT));

    if (ample || error_last()->kind != ERROR_DEVICE_MEMORY)
        return ample;
    return cuda_buffer_new(gpu, LEAST_WORKSPACE);
}

/* Each stream has a handle and a workspace of its own. Setting the stream resets the workspace. */
static int start(struct cuda_stream *stream)
{
    const cublasMath_t mode = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    cublasHandle_t handle = NULL;

    if (cuda_library_load(&cuda_blas_library) < 0 || BLAS_CALL(cublasCreate, &handle) < 0)
        return -1;
    stream->blas = handle;
    if (!stream->workspace)
        stream->workspace = workspace_new(stream->stream.gpu);
    if (!stream->workspace || BLAS_CALL(cublasSetStream, handle, stream->handle) < 0 ||
        BLAS_CALL(cublasSetWorkspace, handle, pointer_into(gpu_whole(stream->workspace), 0),
                  stream->workspace->size) < 0 ||
        BLAS_CALL(cublasSetMathMode, handle, mode) < 0) {
        cuda_blas_free(stream);
        return -1;
    }
    return 0;
}

void cuda_blas_free(struct cuda_stream *stream)
{
    if (stream->blas && blas.cublasDestroy(stream->blas) != CUBLAS_STATUS_SUCCESS)
        cuda_note(stream->stream.gpu, CUDA_ERROR_UNKNOWN);
    stream->blas = NULL;
}

/* 0 and 1, in the type that is summed. */
static const float f32_factors[] = {0, 1};
static const double f64_factors[] = {0, 1};
static const int32_t i32_factors[] = {0, 1};

/* By the type of the operands. cuBLAS picks tensor cores where a card has them for these. */
static const struct arithmetic {
    cudaDataType operand;
    cudaDataType result;
    cublasComputeType_t compute;
    const void *factors;
    size_t chain;
} arithmetics[DTYPE_COUNT] = {
    [DTYPE_I8] = {CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, i32_factors, INT_MAX},
    [DTYPE_F16] = {CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F, f32_factors, HALF_CHAIN},
    [DTYPE_BF16] = {CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, f32_factors, HALF_CHAIN},
    [DTYPE_F32] = {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, f32_factors, F32_CHAIN},
    [DTYPE_F64] = {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, f64_factors, F64_CHAIN},
};

static void *element_of(const struct gpu_matrix *matrix, size_t element)
{
    return pointer_into(matrix->region, element * dtype_size(matrix->dtype));
}

static cublasOperation_t operation_on(const struct gpu_matrix *matrix)
{
    return matrix->transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* Turing has no TF32. */
static bool wants_tf32(const struct gpu *gpu, const struct gpu_product *product)
{
    return product->reduced && product->a.dtype == DTYPE_F32 && gpu->device->facts.major >= 8;
}

/* cuBLAS reads by columns, so it sees each of our matrices transposed, and is asked for C' = B' A'.
 * Regions are below 2 GiB, so every size fits an int. With a factor of 0 it does not read C. */
static int add_terms(struct cuda_stream *stream, const struct gpu_product *product, size_t first,
                     size_t count)
{
    const struct gpu_matrix *a = &product->a;
    const struct gpu_matrix *b = &product->b;
    const struct arithmetic *with = &arithmetics[a->dtype];
    const void *a_terms = element_of(a, a->transposed ? first * a->stride : first);
    const void *b_terms = element_of(b, b->transposed ? first : first * b->stride);
    const void *zero = with->factors;
    const void *one = (const char *)zero + dtype_size(product->c.dtype);
    const void *c_factor = product->accumulate || first > 0 ? one : zero;
    cublasComputeType_t compute =
        wants_tf32(stream->stream.gpu, product) ? CUBLAS_COMPUTE_32F_FAST_TF32 : with->compute;

    return BLAS_CALL(cublasGemmEx, stream->blas, operation_on(b), operation_on(a),
                     (int)product->columns, (int)product->rows, (int)count, one, b_terms,
                     with->operand, (int)b->stride, a_terms, with->operand, (int)a->stride,
                     c_factor, element_of(&product->c, 0), with->result, (int)product->columns,
                     compute, CUBLAS_GEMM_DEFAULT);
}

int cuda_blas_multiply(struct cuda_stream *stream, const struct gpu_product *product)
{
    size_t chain = arithmetics[product->a.dtype].chain;

    if (cuda_enter(stream->stream.gpu) < 0 || (!stream->blas && start(stream) < 0))
        return -1;
    for (size_t first = 0; first < product->depth; first += chain) {
        if (add_terms(stream, product, first, size_min(chain, product->depth - first)) < 0)
            return -1;
    }
    return 0;
}
