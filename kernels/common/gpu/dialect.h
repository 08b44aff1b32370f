/* The language of the gpu folders: what C, CUDA and GLSL have in common.
 *
 * Each .c file there is one kernel, which is compiled for Vulkan, for CUDA, and for the host, where
 * tests run it. Its header holds the arguments, which host code includes too. A kernel is a
 * function of one thread's index. Threads share no memory but the buffers, and never wait.
 *
 *     STRUCT(fill_arguments) { uint word; };            in fill.h
 *
 *     KERNEL(fill, fill_arguments)                      in fill.c
 *     {
 *         store_word(REGION(0), index, arguments.word);
 *     }
 *
 * - There are no pointers, casts, enums or initialisers in braces. Convert with to_int and the
 * like, return structs, and name constants with #define. Write 1U and 1.0F.
 * - Arguments are 32-bit scalars, and arrays and structs of those, and are read-only. Tables go in
 *   a region.
 * - GLSL takes words and quads for different memory, so a thread must not store by one and then
 *   load the same address by the other.
 * - Define KERNEL_USES_F64 or KERNEL_USES_I64 before any #include to have `double` and `wide`. The
 *   operation must then ask for that feature. GLSL reads 0.1 as a float: write DOUBLE(0.1).
 * - Lavapipe silently ends a thread's loops after 65,535 iterations in all. Stay far below that.
 * - A product and a sum may be fused, unless their result goes to a variable that is declared
 *   UNFUSED. A float division may be 2.5 units off; for doubles see real.h. GLSL does not promise
 *   to keep NaN through min and max, or subnormal floats through anything. */
#ifndef KERNELS_COMMON_GPU_DIALECT_H
#define KERNELS_COMMON_GPU_DIALECT_H

/* Each of these defines:
 *
 *   STRUCT(name)  FUNCTION  KERNEL(name, arguments)  REGION(n)  DOUBLE(literal)  UNFUSED
 *   TYPE(tag): the type of a plain `struct tag`, for one that the rest of the library shares
 *   uint, wide (signed, 64 bits), quad (four words: x, y, z, w), region
 *   to_int, to_uint, to_float, to_double, to_wide
 *   float_from_bits, float_bits, double_from_bits(low, high), double_low, double_high
 *   load_word, store_word, load_quad, store_quad: (region, index in those units[, value])
 *   atomic_add, atomic_or: (region, index, word), returning the old word
 *   bit_count, highest_bit (of a word that is not 0)
 *   float_abs, float_sqrt, double_abs, double_floor, double_sqrt */
#if defined(GL_core_profile)
#include "kernels/vulkan/dialect.glsl"
#elif defined(__CUDACC__)
#include "kernels/cuda/dialect.cuh"
#else
#include "kernels/common/gpu/dialect_host.h"
#endif

#define FLOAT_ROUNDING (1.0F / 16777216.0F) /* the relative error of one rounding, at most */

FUNCTION uint uint_min(uint a, uint b)
{
    return a < b ? a : b;
}

FUNCTION uint uint_max(uint a, uint b)
{
    return a > b ? a : b;
}

FUNCTION int int_clamp(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

FUNCTION bool float_is_finite(float value)
{
    return (float_bits(value) & 0x7f800000U) != 0x7f800000U;
}

FUNCTION uint load_u8(region from, uint index)
{
    return load_word(from, index >> 2U) >> (index & 3U) * 8U & 0xffU;
}

FUNCTION float load_float(region from, uint index)
{
    return float_from_bits(load_word(from, index));
}

FUNCTION void store_float(region to, uint index, float value)
{
    store_word(to, index, float_bits(value));
}

#endif
