/* For kernels that are written once and instantiated with constant arguments, so that their loops
 * unroll and their arrays stay in registers. */
#ifndef KERNELS_COMMON_VECTOR_H
#define KERNELS_COMMON_VECTOR_H

enum {
    CACHE_LINE = 64,
    V128_SIZE = 16 /* bytes of a v128: 128 bits, which every 64-bit ISA has */
};

#define KERNEL_INLINE static inline __attribute__((always_inline))
#define KERNEL_UNROLLED _Pragma("GCC unroll 16")

/* Keeps a short loop for the vectoriser, which does worse once it has been unrolled. */
#define KERNEL_ROLLED _Pragma("GCC unroll 1")

/* No iteration of the next loop reads what another writes. */
#ifdef __clang__
/* clang takes this as an order, and would report each loop that a sanitizer keeps scalar. */
#pragma clang diagnostic ignored "-Wpass-failed"
#define KERNEL_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define KERNEL_INDEPENDENT _Pragma("GCC ivdep")
#endif

#endif
