/* Usage: direct CARD SIDE
 * Times cuBLAS called directly, as the measure of our own products: cublasSgemm on square matrices,
 * first with all three on the card, then with A sent and C fetched through pinned memory. Prints
 * the two medians in FLOP/s. */
#include <cublas_v2.h>
#include <string.h>
#include <time.h>

#include "base/size.h"
#include "device/cuda/cuda_api.h"
#include "device/cuda/cuda_device.h"
#include "kernels/array/random.h"
#include "tests/lib/check.h"

enum {
    RUNS = 21
};

#define BLAS_FUNCTIONS(X) \
    X(cublasCreate)       \
    X(cublasDestroy)      \
    X(cublasSetStream)    \
    X(cublasSgemm)

static struct {
    BLAS_FUNCTIONS(LIBRARY_POINTER)
} blas;

#define SYMBOL(function) LIBRARY_SYMBOL(blas, function)
static const struct library_symbol symbols[] = {BLAS_FUNCTIONS(SYMBOL){0}};

struct matrix {
    float *here;
    union {
        CUdeviceptr address;
        float *there;
    };
};

static CUdevice card;
static cublasHandle_t handle;
static CUstream stream;
static struct matrix a, b, c;
static size_t side;

static void start(int ordinal)
{
    struct cuda_library library = {
        "cuBLAS", cuda_blas_library.files, {symbols, cuda_blas_library.library.variable}};
    CUcontext context = NULL;

    CHECK(unsetenv("NVIDIA_TF32_OVERRIDE") == 0);
    CHECK(cuda_api_start() == 0 && cuda_library_load(&library) == 0);
    CHECK(CUDA_CALL(cuDeviceGet, &card, ordinal) == 0);
    CHECK(CUDA_CALL(cuDevicePrimaryCtxRetain, &context, card) == 0);
    CHECK(CUDA_CALL(cuCtxSetCurrent, context) == 0);
    CHECK(CUDA_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING) == 0);
    CHECK(blas.cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
    CHECK(blas.cublasSetStream(handle, stream) == CUBLAS_STATUS_SUCCESS);
}

static void send(const struct matrix *matrix)
{
    CHECK(CUDA_CALL(cuMemcpyHtoDAsync, matrix->address, matrix->here, side * side * sizeof(float),
                    stream) == 0);
}

/* A card multiplies zeros faster than other numbers, which draw more power. */
static struct matrix matrix_new(uint64_t key)
{
    struct matrix matrix = {0};
    void *pinned = NULL;

    CHECK(CUDA_CALL(cuMemHostAlloc, &pinned, side * side * sizeof(float), 0) == 0);
    CHECK(CUDA_CALL(cuMemAlloc, &matrix.address, side * side * sizeof(float)) == 0);
    matrix.here = pinned;
    for (size_t i = 0; i < side * side; i++)
        matrix.here[i] = (float)(random_bits(key << 40, i) >> 40) * 0x1p-23F - 1;
    send(&matrix);
    return matrix;
}

static void matrix_free(const struct matrix *matrix)
{
    CHECK(CUDA_CALL(cuMemFreeHost, matrix->here) == 0);
    CHECK(CUDA_CALL(cuMemFree, matrix->address) == 0);
}

static void stop(void)
{
    matrix_free(&a);
    matrix_free(&b);
    matrix_free(&c);
    CHECK(blas.cublasDestroy(handle) == CUBLAS_STATUS_SUCCESS);
    CHECK(CUDA_CALL(cuStreamDestroy, stream) == 0);
    CHECK(CUDA_CALL(cuDevicePrimaryCtxRelease, card) == 0);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_product(bool with_copies)
{
    const float one = 1;
    const float zero = 0;
    int n = (int)side;
    double start = now();

    if (with_copies)
        send(&a);
    CHECK(blas.cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.there, n, a.there, n,
                           &zero, c.there, n) == CUBLAS_STATUS_SUCCESS);
    if (with_copies)
        CHECK(CUDA_CALL(cuMemcpyDtoHAsync, c.here, c.address, side * side * sizeof(float),
                        stream) == 0);
    CHECK(CUDA_CALL(cuStreamSynchronize, stream) == 0);
    return now() - start;
}

static int compare_doubles(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;

    return (difference > 0) - (difference < 0);
}

static double median_rate(bool with_copies)
{
    double seconds[RUNS];

    for (size_t i = 0; i < RUNS; i++)
        seconds[i] = time_product(with_copies);
    qsort(seconds, RUNS, sizeof *seconds, compare_doubles);
    return 2.0 * (double)(side * side * side) / seconds[RUNS / 2];
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    side = strtoul(argv[2], NULL, 10);
    start((int)strtol(argv[1], NULL, 10));
    a = matrix_new(1);
    b = matrix_new(2);
    c = matrix_new(3);

    double resident = median_rate(false);
    double copied = median_rate(true);

    /* The rates count only if the work was done. */
    double error = c.here[side * side - 1];
    for (size_t k = 0; k < side; k++)
        error -= (double)a.here[(side - 1) * side + k] * b.here[k * side + side - 1];
    CHECK(error * error < 1e-8 * (double)side);
    printf("%.6g %.6g\n", resident, copied);
    stop();
    return 0;
}
