/* kernels/common/gpu/dialect.h in GLSL. A region is the number of a descriptor, which is a constant once
 * glslc has inlined every call. */
#ifdef KERNEL_USES_I64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#define wide int64_t
#define to_wide(value) int64_t(value)
#endif

layout(binding = 0) buffer word_regions {
    uint at[];
} words_of[8];

layout(binding = 0) buffer quad_regions {
    uvec4 at[];
} quads_of[8];

layout(binding = 1) buffer progress {
    uint finished_workgroups;
};

/* Every shader ends with this, so that the host notices work that a reset has cut short. */
void count_workgroup()
{
    barrier();
    if (gl_LocalInvocationID.x == 0U)
        atomicAdd(finished_workgroups, 1U);
}

#define STRUCT(name) struct name
#define TYPE(tag) tag
#define FUNCTION
#define REGION(n) uint(n)
#define DOUBLE(literal) double(literal) /* glslc keeps all its digits */
#define UNFUSED precise
#define quad uvec4
#define region uint

/* A launch may be cut into several dispatches. */
#define KERNEL(name, type)                                                 \
    layout(local_size_x = 128) in;                                         \
    layout(push_constant) uniform launch_block {                           \
        uint first_group;                                                  \
        uint threads;                                                      \
        type arguments;                                                    \
    } launch;                                                              \
    void name(uint index, type arguments);                                 \
    void main()                                                            \
    {                                                                      \
        uint index = launch.first_group * 128U + gl_GlobalInvocationID.x;  \
                                                                           \
        if (index < launch.threads)                                        \
            name(index, launch.arguments);                                 \
        count_workgroup();                                                 \
    }                                                                      \
    void name(uint index, type arguments)

#define to_int(value) int(value)
#define to_uint(value) uint(value)
#define to_float(value) float(value)
#define to_double(value) double(value)

#define float_from_bits uintBitsToFloat
#define float_bits floatBitsToUint
#define double_from_bits(low, high) packDouble2x32(uvec2(low, high))
#define double_low(value) unpackDouble2x32(value).x
#define double_high(value) unpackDouble2x32(value).y

#define bit_count(word) uint(bitCount(word))
#define highest_bit(word) findMSB(word)
#define float_abs abs
#define float_sqrt sqrt
#define double_abs abs
#define double_floor floor
#define double_sqrt sqrt

#define load_word(from, index) words_of[from].at[index]
#define store_word(to, index, word) (words_of[to].at[index] = (word))
#define load_quad(from, index) quads_of[from].at[index]
#define store_quad(to, index, value) (quads_of[to].at[index] = (value))

#define atomic_add(of, index, word) atomicAdd(words_of[of].at[index], word)
#define atomic_or(of, index, word) atomicOr(words_of[of].at[index], word)
