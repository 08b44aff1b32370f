/* The definition of a product, and the choice of kernels. */
#include "kernels/matmul/gemm.h"

#include <math.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/size.h"
#include "kernels/array/convert.h"

static const struct {
    enum dtype operand;
    enum dtype result;
} dtypes[GEMM_KINDS] = {
    [GEMM_F32] = {DTYPE_F32, DTYPE_F32}, [GEMM_F64] = {DTYPE_F64, DTYPE_F64},
    [GEMM_I16] = {DTYPE_I16, DTYPE_I32}, [GEMM_I64] = {DTYPE_I64, DTYPE_I64},
    [GEMM_U8] = {DTYPE_U8, DTYPE_I32},   [GEMM_I8] = {DTYPE_I8, DTYPE_I32},
};

enum dtype gemm_operand_dtype(enum gemm_kind kind)
{
    return dtypes[kind].operand;
}

enum dtype gemm_result_dtype(enum gemm_kind kind)
{
    return dtypes[kind].result;
}

/* The terms from `first` to `end` of one sum. */
struct chain {
    size_t first;
    size_t end;
    size_t b_stride;
    bool fused;
    bool accumulate;
};

static void chain_f32(struct chain chain, const float *a, const float *b, float *c)
{
    float sum = 0;

    for (size_t k = chain.first; k < chain.end; k++) {
        float factor = b[k * chain.b_stride];

        sum = chain.fused ? fmaf(a[k], factor, sum) : sum + a[k] * factor;
    }
    *c = chain.accumulate ? *c + sum : sum;
}

static void chain_f64(struct chain chain, const double *a, const double *b, double *c)
{
    double sum = 0;

    for (size_t k = chain.first; k < chain.end; k++) {
        double factor = b[k * chain.b_stride];

        sum = chain.fused ? fma(a[k], factor, sum) : sum + a[k] * factor;
    }
    *c = chain.accumulate ? *c + sum : sum;
}

static void chain_i16(struct chain chain, const int16_t *a, const int16_t *b, int32_t *c)
{
    int32_t sum = 0;

    for (size_t k = chain.first; k < chain.end; k++)
        sum += a[k] * b[k * chain.b_stride];
    *c = chain.accumulate ? *c + sum : sum;
}

static void chain_i64(struct chain chain, const int64_t *a, const int64_t *b, int64_t *c)
{
    __int128_t sum = 0;
    bool overflow = false;

    for (size_t k = chain.first; k < chain.end; k++)
        overflow |= __builtin_add_overflow(sum, (__int128_t)a[k] * b[k * chain.b_stride], &sum);
    int64_t narrow = overflow || sum > INT64_MAX || sum < INT64_MIN ? GEMM_OVERFLOW : (int64_t)sum;
    *c = chain.accumulate ? gemm_add_i64(*c, narrow) : narrow;
}

void gemm_reference(enum gemm_kind kind, bool fused, const void *a, const void *b, size_t b_stride,
                    size_t depth, void *c, bool accumulate)
{
    for (size_t first = 0; first < depth; first += GEMM_CHAIN) {
        struct chain chain = {first, size_min(first + GEMM_CHAIN, depth), b_stride, fused,
                              accumulate || first > 0};

        if (kind == GEMM_F32)
            chain_f32(chain, a, b, c);
        else if (kind == GEMM_F64)
            chain_f64(chain, a, b, c);
        else if (kind == GEMM_I16)
            chain_i16(chain, a, b, c);
        else
            chain_i64(chain, a, b, c);
    }
}

void gemm_add_span(enum gemm_kind kind, void *totals, const void *c, size_t count)
{
    double *reals = totals;
    int64_t *integers = totals;

    for (size_t i = 0; i < count; i++) {
        if (kind == GEMM_F32)
            reals[i] += (double)((const float *)c)[i];
        else if (kind == GEMM_F64)
            reals[i] += ((const double *)c)[i];
        else if (kind == GEMM_I16)
            integers[i] = gemm_add_i64(integers[i], ((const int32_t *)c)[i]);
        else
            integers[i] = gemm_add_i64(integers[i], ((const int64_t *)c)[i]);
    }
}

size_t gemm_end_spans(enum gemm_kind kind, void *c, const void *totals, size_t count)
{
    const int64_t *integers = totals;

    for (size_t i = 0; kind == GEMM_I16 && i < count; i++) {
        if (integers[i] < INT32_MIN || integers[i] > INT32_MAX)
            return i;
    }
    convert(ISA_PORTABLE, dtypes[kind].result, c,
            dtype_is_float(dtypes[kind].result) ? DTYPE_F64 : DTYPE_I64, totals, count);
    return count;
}

void gemm_kernels(enum isa isa, struct gemm_kernel table[GEMM_KINDS])
{
    gemm_kernels_portable(table);
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX2))
        gemm_kernels_avx2(table);
    if (isa_allows(isa, ISA_AVX512))
        gemm_kernels_avx512(table);
#elif defined(__aarch64__)
    if (isa_allows(isa, ISA_NEON))
        gemm_kernels_neon(table);
#else
    (void)isa;
#endif
}

#ifdef __x86_64__
/* Before version 18, clang's __builtin_cpu_supports does not know this one. */
static bool has_avx_vnni(void)
{
    unsigned features;
    unsigned unused;

    return __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && features & bit_AVXVNNI;
}
#endif

void gemm_kernels_vnni(enum isa isa, struct gemm_kernel table[GEMM_KINDS])
{
#ifdef __x86_64__
    if (isa_allows(isa, ISA_AVX512) && __builtin_cpu_supports("avx512vnni"))
        gemm_kernels_vnni_avx512(table);
    else if (isa == ISA_AVX2 && has_avx_vnni())
        gemm_kernels_vnni_avx2(table);
#else
    (void)isa;
    (void)table;
#endif
}
