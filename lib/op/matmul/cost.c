/* The cost of a product, and estimates of the throughputs for its shapes and types. */
#include <math.h>

#include "base/size.h"
#include "device/select/rates.h"
#include "op/matmul/operation.h"

enum {
    TILE_SIDE = 16,  /* fewer rows or columns than this take a kernel as long as this many */
    SMALL_SIDE = 256 /* up to this, packing and writing count beside the arithmetic */
};

/* Of bytes over f32. The instruction does four times the terms, but the result is as large. */
#define VNNI_GAIN 3

enum product_class {
    CLASS_F32,
    CLASS_SMALL,  /* floats, with a side of B of at most SMALL_SIDE */
    CLASS_NARROW, /* floats, with fewer columns than TILE_SIDE */
    CLASS_SHORT,  /* floats, with fewer rows than that */
    CLASS_F64,
    CLASS_HALF, /* f16, bf16 and TF32 */
    CLASS_I8,
    CLASS_I64,
};

/* Each backend's share of its f32 peak. */
struct shares {
    double cpu;
    double blas;
    double gpu;
};

/* OpenBLAS ignores TENSORUTILS_ISA, and at best is as fast as our kernels for the same ISA. It
 * packs both operands at every call, which makes thin shapes slow. */
static double estimate(const struct device *device, enum gemm_kind kind, struct shares shares)
{
    struct gemm_kernel kernels[GEMM_KINDS];

    if (device_is_gpu(device))
        return shares.gpu * device_flops(device);
    if (device->backend == &backend_blas)
        return shares.blas * isa_flops(isa_native());
    gemm_kernels(device->host.isa, kernels);
    return shares.cpu * isa_flops(kernels[kind].isa);
}

static double tensor_core_gain(const struct device *device)
{
    return device->facts.features & FEATURE_TENSOR_CORES ? 4 : 1;
}

static double estimate_f32(const struct device *device)
{
    return estimate(device, GEMM_F32, (struct shares){1, 0.9, 1});
}

static double estimate_small(const struct device *device)
{
    return estimate(device, GEMM_F32, (struct shares){1, 0.6, 0.5});
}

static double estimate_thin(const struct device *device)
{
    return estimate(device, GEMM_F32, (struct shares){1, 0.4, 0.25});
}

static double estimate_f64(const struct device *device)
{
    return estimate(device, GEMM_F64, (struct shares){0.5, 0.45, 1.0 / 32});
}

static double estimate_half(const struct device *device)
{
    return estimate(device, GEMM_F32, (struct shares){1, 0.9, tensor_core_gain(device)});
}

static double estimate_i8(const struct device *device)
{
    struct gemm_kernel kernels[GEMM_KINDS];
    enum isa isa = device->backend == &backend_cpu ? device->host.isa : ISA_PORTABLE;

    gemm_kernels(isa, kernels);
    gemm_kernels_vnni(isa, kernels);
    return estimate(
        device, GEMM_I16,
        (struct shares){kernels[GEMM_U8].run ? VNNI_GAIN : 1, 0, tensor_core_gain(device)});
}

static double estimate_i64(const struct device *device)
{
    return device_is_gpu(device) ? device_flops(device) / 64 : 2e9;
}

const struct throughput matmul_throughputs[] = {
    [CLASS_F32] = {"f32", estimate_f32},
    [CLASS_SMALL] = {"small", estimate_small, &matmul_throughputs[CLASS_F32]},
    [CLASS_NARROW] = {"narrow", estimate_thin, &matmul_throughputs[CLASS_F32]},
    [CLASS_SHORT] = {"short", estimate_thin, &matmul_throughputs[CLASS_F32]},
    [CLASS_F64] = {"f64", estimate_f64, &matmul_throughputs[CLASS_F32]},
    [CLASS_HALF] = {"half", estimate_half, &matmul_throughputs[CLASS_F32]},
    [CLASS_I8] = {"i8", estimate_i8, &matmul_throughputs[CLASS_F32]},
    [CLASS_I64] = {"i64", estimate_i64},
    {0},
};

static enum product_class class_of(const struct matmul_problem *product)
{
    bool halves = product->a_dtype == product->b_dtype &&
                  (product->a_dtype == DTYPE_F16 || product->a_dtype == DTYPE_BF16);

    if (product->kind == GEMM_I16 || product->kind == GEMM_I64)
        return product->kind == GEMM_I16 ? CLASS_I8 : CLASS_I64;
    if (product->columns < TILE_SIDE)
        return CLASS_NARROW;
    if (product->rows < TILE_SIDE)
        return CLASS_SHORT;
    if (size_min(product->columns, product->depth) <= SMALL_SIDE)
        return CLASS_SMALL;
    if (product->kind == GEMM_F64)
        return CLASS_F64;
    return halves || product->reduced ? CLASS_HALF : CLASS_F32;
}

struct cost matmul_cost(const void *problem)
{
    const struct matmul_problem *product = problem;
    double rows = (double)product->rows;
    double depth = (double)product->depth;
    double columns = (double)product->columns;
    double matrices = (double)product->matrices;
    struct cost cost = {
        .arithmetic = matmul_flops(product),
        .throughput = &matmul_throughputs[class_of(product)],
        .effort = 2 * fmax(rows, TILE_SIDE) * depth * fmax(columns, TILE_SIDE),
        .bytes_in = rows * depth * (double)dtype_size(product->a_dtype),
        .bytes_out = rows * columns * (double)dtype_size(gemm_result_dtype(product->kind)),
        .resident =
            matrices * depth * columns * (double)dtype_size(gemm_operand_dtype(product->kind)),
        .dispatches = matrices,
    };

    cost.checked_bytes = cost.bytes_in + cost.bytes_out;
    if (product->kind == GEMM_F64 && class_of(product) != CLASS_F64)
        cost.effort *= 2;
    return cost;
}
