// Compiles a task once for each instruction set, to be chosen at run time.
#ifndef GBT_CPU_SIMD_H
#define GBT_CPU_SIMD_H

#include "../core/parallel.h"
#include "cpu.h"

// What a task calls must be inlined into it to gain from its instruction set.
#define KERNEL static inline __attribute__((always_inline))

// GCC on Windows cannot align its stack for AVX.
#if defined(__x86_64__) && !defined(_WIN32)
#define HAS_X86_DISPATCH
#define TARGET(features) __attribute__((target(features)))
#else
#define TARGET(features)
#endif

#define SIMD_VARIANT(kernel, isa, attributes)                                          \
  attributes static void kernel##_##isa(void *context, int64_t task, int32_t thread) { \
    kernel(context, task, thread);                                                     \
  }

// Defines kernel_for[isa].
#define SIMD_TASK(kernel)                                                             \
  SIMD_VARIANT(kernel, portable, )                                                    \
  SIMD_VARIANT(kernel, avx2, TARGET("avx2,bmi,bmi2"))                                 \
  SIMD_VARIANT(kernel, avx512, TARGET("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2")) \
  static const Task kernel##_for[ISAS] = {kernel##_portable, kernel##_avx2, kernel##_avx512}

#endif
