#include "device/select/rates.h"

#include <math.h>

#include "kernels/matmul/gemm.h"

const char *gauge_name(enum gauge gauge)
{
    static const char *const names[GAUGE_COUNT] = {
        [GAUGE_F32] = "f32",       [GAUGE_SMALL] = "small",       [GAUGE_NARROW] = "narrow",
        [GAUGE_SHORT] = "short",   [GAUGE_F64] = "f64",           [GAUGE_HALF] = "half",
        [GAUGE_I8] = "i8",         [GAUGE_I64] = "i64",           [GAUGE_SCALE] = "scale",
        [GAUGE_COLOR] = "color",   [GAUGE_BLUR] = "blur",         [GAUGE_MOTION] = "motion",
        [GAUGE_VIEWS] = "views",   [GAUGE_RAYS] = "rays",         [GAUGE_HOLD] = "hold",
        [GAUGE_UPLOAD] = "upload", [GAUGE_DOWNLOAD] = "download", [GAUGE_DISPATCH] = "dispatch",
        [GAUGE_WAKE] = "wake",
    };

    return names[gauge];
}

/* Of a good f32 kernel on one core near 3 GHz. */
static double kernel_rate(enum isa isa)
{
    static const double rates[ISA_COUNT] = {
        [ISA_PORTABLE] = 20e9, [ISA_AVX2] = 75e9, [ISA_AVX512] = 90e9, [ISA_NEON] = 35e9};

    return rates[isa];
}

static struct rates cpu_defaults(enum isa isa)
{
    struct gemm_kernel kernels[GEMM_KINDS];

    gemm_kernels(isa, kernels);

    double f32 = kernel_rate(kernels[GEMM_F32].isa);
    double simd = kernel_rate(isa);
    return (struct rates){{
        [GAUGE_F32] = f32,
        [GAUGE_SMALL] = f32,
        [GAUGE_NARROW] = f32,
        [GAUGE_SHORT] = f32,
        [GAUGE_F64] = kernel_rate(kernels[GEMM_F64].isa) / 2,
        [GAUGE_HALF] = f32,
        [GAUGE_I8] = kernel_rate(kernels[GEMM_I16].isa),
        [GAUGE_I64] = 2e9,
        [GAUGE_SCALE] = simd / 2,
        [GAUGE_COLOR] = simd / 2,
        [GAUGE_BLUR] = simd / 4,
        [GAUGE_MOTION] = simd / 4,
        [GAUGE_VIEWS] = 10e9,
        [GAUGE_RAYS] = 10e9,
        [GAUGE_HOLD] = 2e9,
    }};
}

/* Its kernels do not heed TENSORUTILS_ISA, and at best are as fast as ours for the same ISA. It
 * packs both operands at every call, which thin shapes do not repay. */
static struct rates blas_defaults(void)
{
    double best = kernel_rate(isa_native());

    return (struct rates){{
        [GAUGE_F32] = 0.9 * best,
        [GAUGE_SMALL] = 0.6 * best,
        [GAUGE_NARROW] = 0.4 * best,
        [GAUGE_SHORT] = 0.4 * best,
        [GAUGE_F64] = 0.45 * best,
        [GAUGE_HALF] = 0.9 * best,
        [GAUGE_HOLD] = 2e9,
    }};
}

/* That of the least of its kind that is still in use, unless it is known to be larger. */
static double gpu_f32_rate(const struct backend *backend, const struct device_facts *facts)
{
    static const double least[] = {
        [DEVICE_DISCRETE] = 2e12, [DEVICE_INTEGRATED] = 200e9, [DEVICE_SOFTWARE] = 2e9};
    const double per_multiprocessor = 100e9; /* 64 lanes at 1 GHz, busy 80% of the time */
    double rate = fmax(least[facts->kind], facts->multiprocessors * per_multiprocessor);

    /* A maker's library is tuned for each card, and our shaders are not. */
    return backend == &backend_cuda ? rate : 0.7 * rate;
}

/* Transfers go by way of staging memory. To guess too low only leaves work on the processor. */
static struct rates gpu_defaults(const struct backend *backend, const struct device_facts *facts)
{
    double f32 = gpu_f32_rate(backend, facts);
    double low_precision = facts->features & FEATURE_TENSOR_CORES ? 4 * f32 : f32;

    return (struct rates){{
        [GAUGE_F32] = f32,
        [GAUGE_SMALL] = f32 / 2,
        [GAUGE_NARROW] = f32 / 4,
        [GAUGE_SHORT] = f32 / 4,
        [GAUGE_F64] = f32 / 32,
        [GAUGE_HALF] = low_precision,
        [GAUGE_I8] = low_precision,
        [GAUGE_I64] = f32 / 64,
        [GAUGE_SCALE] = f32 / 16,
        [GAUGE_COLOR] = f32 / 16,
        [GAUGE_BLUR] = f32 / 16,
        [GAUGE_MOTION] = f32 / 16,
        [GAUGE_VIEWS] = f32 / 64,
        [GAUGE_RAYS] = f32 / 32,
        [GAUGE_HOLD] = 2e9,
        [GAUGE_UPLOAD] = 6e9,
        [GAUGE_DOWNLOAD] = 6e9,
        [GAUGE_DISPATCH] = 100e-6,
    }};
}

void rates_complete(struct rates *rates, const struct backend *backend,
                    const struct device_facts *facts, enum isa isa)
{
    struct rates defaults = facts->kind != DEVICE_HOST ? gpu_defaults(backend, facts)
                            : backend == &backend_blas ? blas_defaults()
                                                       : cpu_defaults(isa);

    /* A device that is quicker than was guessed at one product is so at its kin. */
    double kinship = rates->measured[GAUGE_F32] ? rates->of[GAUGE_F32] / defaults.of[GAUGE_F32] : 1;

    defaults.of[GAUGE_WAKE] = backend->startup_seconds;
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        if (!rates->measured[gauge])
            rates->of[gauge] = defaults.of[gauge] * (gauge <= GAUGE_I8 ? kinship : 1);
    }
}

void rates_follow(struct rates *rates, const struct rates *cpu, enum isa isa)
{
    struct rates guessed = cpu_defaults(isa);

    for (enum gauge gauge = 0; gauge <= GAUGE_HOLD; gauge++) {
        if (!rates->measured[gauge])
            rates->of[gauge] *= cpu->of[gauge] / guessed.of[gauge];
    }
}
