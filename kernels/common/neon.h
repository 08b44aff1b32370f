/* What x86.h offers, in NEON, so that a kernel on it can be compiled for AArch64 too. A vector is
 * one v128. Only operations that NEON does in one or two instructions belong here. */
#ifndef KERNELS_COMMON_NEON_H
#define KERNELS_COMMON_NEON_H

#include <arm_neon.h>
#include <string.h>

#include "kernels/common/vector.h"

#define SIMD(intrinsic) neon_##intrinsic
typedef uint8x16_t simd_vector;

/* Defines an x86 operation on two vectors as a NEON one on that type. */
#define NEON_BINARY(name, intrinsic, type)                             \
    KERNEL_INLINE simd_vector SIMD(name)(simd_vector a, simd_vector b) \
    {                                                                  \
        return (simd_vector)intrinsic((type)a, (type)b);               \
    }

NEON_BINARY(add_epi16, vaddq_u16, uint16x8_t)
NEON_BINARY(adds_epi16, vqaddq_s16, int16x8_t)
NEON_BINARY(mulhrs_epi16, vqrdmulhq_s16, int16x8_t) /* but for -32768 times itself */
NEON_BINARY(shuffle_epi8, vqtbl1q_u8, uint8x16_t)   /* for indices below 16 */
NEON_BINARY(unpacklo_epi8, vzip1q_u8, uint8x16_t)
NEON_BINARY(unpackhi_epi8, vzip2q_u8, uint8x16_t)

KERNEL_INLINE simd_vector neon_set1_epi8(int8_t value)
{
    return (simd_vector)vdupq_n_s8(value);
}

KERNEL_INLINE simd_vector neon_set1_epi16(int16_t value)
{
    return (simd_vector)vdupq_n_s16(value);
}

KERNEL_INLINE simd_vector neon_slli_epi16(simd_vector values, int bits)
{
    return (simd_vector)((uint16x8_t)values << bits);
}

KERNEL_INLINE simd_vector neon_srai_epi16(simd_vector values, int bits)
{
    return (simd_vector)((int16x8_t)values >> bits);
}

KERNEL_INLINE simd_vector neon_packus_epi16(simd_vector first, simd_vector second)
{
    return vqmovun_high_s16(vqmovun_s16((int16x8_t)first), (int16x8_t)second);
}

KERNEL_INLINE simd_vector load_vector(const void *from)
{
    return vld1q_u8(from);
}

KERNEL_INLINE void store_vector(void *to, simd_vector vector)
{
    vst1q_u8(to, vector);
}

KERNEL_INLINE simd_vector broadcast_v128(const void *from)
{
    return load_vector(from);
}

KERNEL_INLINE simd_vector sort_packed(simd_vector packed)
{
    return packed;
}

#endif
