#include <arm_neon.h>

typedef uint8x16_t simd_vector;
#include "kernels/motion/motion_loops.h"

KERNEL_INLINE simd_vector difference(enum dtype dtype, simd_vector a, simd_vector b)
{
    if (dtype == DTYPE_U8)
        return vabdq_u8(a, b);
    if (dtype == DTYPE_U16)
        return (simd_vector)vabdq_u16((uint16x8_t)a, (uint16x8_t)b);
    return (simd_vector)vabdq_f32((float32x4_t)a, (float32x4_t)b);
}

KERNEL_INLINE simd_vector above(enum dtype dtype, simd_vector value, simd_vector threshold)
{
    if (dtype == DTYPE_U8)
        return vcgtq_u8(value, threshold) & value;
    if (dtype == DTYPE_U16)
        return (simd_vector)vcgtq_u16((uint16x8_t)value, (uint16x8_t)threshold) & value;
    return (simd_vector)vcgtq_f32((float32x4_t)value, (float32x4_t)threshold) & value;
}

KERNEL_INLINE simd_vector lesser(enum dtype dtype, simd_vector a, simd_vector b)
{
    if (dtype == DTYPE_U8)
        return vminq_u8(a, b);
    if (dtype == DTYPE_U16)
        return (simd_vector)vminq_u16((uint16x8_t)a, (uint16x8_t)b);
    return (simd_vector)vminq_f32((float32x4_t)a, (float32x4_t)b);
}

KERNEL_INLINE bool has_any(simd_vector bits)
{
    return vmaxvq_u32((uint32x4_t)bits) != 0;
}

KERNEL_INLINE bool store_block(unsigned char *out, simd_vector blocks, size_t index)
{
    (void)index;
    vst1q_u8(out, blocks);
    return has_any(blocks);
}

size_t motion_scan_neon(enum dtype dtype, const struct motion_span *span,
                        struct motion_blocks *kept)
{
    return scan_typed(dtype, span, kept);
}
