/* The type of the geometry in this folder. It is double, on the processor and in kernels that
 * define KERNEL_USES_F64. It is float in those that define REAL_IS_F32 before any #include. */
#ifndef KERNELS_COMMON_GPU_REAL1_H
#define KERNELS_COMMON_GPU_REAL1_H

#if defined(GL_core_profile) && defined(REAL_IS_F32)
#define real1 float
#elif defined(GL_core_profile)
#define real1 double
#elif defined(REAL_IS_F32)
typedef float real1;
#else
typedef double real1;
#endif

#endif
