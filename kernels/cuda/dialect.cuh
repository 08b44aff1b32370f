/* The dialect in CUDA. Without NDEBUG, an access outside a region stops the kernel. */
#include <assert.h>

#include "kernels/cuda/launch.h"

#define STRUCT(name) struct name
#define TYPE(tag) struct tag
#define FUNCTION static __device__ __forceinline__
#define REGION(n) (region{(uint *)cuda_parameters.addresses[n], cuda_parameters.words[n]})
#define DOUBLE(literal) literal
#define UNFUSED

typedef unsigned int uint;
typedef long long wide;
typedef uint4 quad;

struct region {
    uint *words;
    uint count;
};

/* As grid constants the parameters are read where they are. Otherwise each thread would copy to
 * local memory any array among them that it indexes. Unless it is told how few blocks will do on a
 * multiprocessor, ptxas may spill a register to fit one more. */
#define KERNEL(name, type)                                                                       \
    static_assert(alignof(type) == 4, "arguments are made of 32-bit scalars");                   \
    FUNCTION void name##_thread(uint, const type &, const cuda_launch &);                        \
    extern "C" __global__ void __launch_bounds__(CUDA_BLOCK, 2)                                  \
        name(const __grid_constant__ cuda_launch launch, const __grid_constant__ type arguments) \
    {                                                                                            \
        uint index = blockIdx.x * CUDA_BLOCK + threadIdx.x;                                      \
                                                                                                 \
        if (index < launch.threads)                                                              \
            name##_thread(index, arguments, launch);                                             \
    }                                                                                            \
    FUNCTION void name##_thread(uint index, const type &arguments,                               \
                                const cuda_launch &cuda_parameters)

#define to_int(value) ((int)(value))
#define to_uint(value) ((uint)(value))
#define to_float(value) ((float)(value))
#define to_double(value) ((double)(value))
#define to_wide(value) ((wide)(value))

#define float_from_bits __uint_as_float
#define float_bits __float_as_uint
#define double_from_bits(low, high) __hiloint2double((int)(high), (int)(low))
#define double_low(value) ((uint)__double2loint(value))
#define double_high(value) ((uint)__double2hiint(value))

#define bit_count(word) ((uint)__popc(word))
#define highest_bit(word) (31 - __clz((int)(word)))
#define float_abs fabsf
#define float_sqrt sqrtf
#define double_abs fabs
#define double_floor floor
#define double_sqrt sqrt

/* Told that the memory is global, the compiler leaves out the test for other kinds. */
FUNCTION uint *words_at(region of, size_t index, size_t count)
{
    assert(index + count <= of.count);
    __builtin_assume(__isGlobal(of.words));
    return of.words + index;
}

FUNCTION uint load_word(region from, uint index)
{
    return *words_at(from, index, 1);
}

FUNCTION void store_word(region to, uint index, uint word)
{
    *words_at(to, index, 1) = word;
}

FUNCTION quad load_quad(region from, uint index)
{
    return *(const quad *)words_at(from, (size_t)index * 4, 4);
}

FUNCTION void store_quad(region to, uint index, quad value)
{
    *(quad *)words_at(to, (size_t)index * 4, 4) = value;
}

FUNCTION uint atomic_add(region in, uint index, uint word)
{
    return atomicAdd(words_at(in, index, 1), word);
}

FUNCTION uint atomic_or(region in, uint index, uint word)
{
    return atomicOr(words_at(in, index, 1), word);
}
