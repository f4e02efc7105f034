// Compiles a task once for each instruction set, to be chosen at run time.
#ifndef GBT_CPU_SIMD_H
#define GBT_CPU_SIMD_H

#include "../base/parallel.h"
#include "cpu.h"

// What a task calls must be inlined into it to gain from its instruction set.
#define KERNEL static inline __attribute__((always_inline))

// GCC on Windows cannot align its stack for AVX, so there the assembler must use unaligned moves.
// Unless it optimises, GCC there crashes on such code.
#if defined(__x86_64__) && \
    (!defined(_WIN32) || (defined(HAS_UNALIGNED_MOVES) && defined(__OPTIMIZE__)))
#define HAS_X86_DISPATCH
#define TARGET(features) __attribute__((target(features)))
#else
#define TARGET(features)
#endif

// Every 64-bit Arm has NEON, so there it is what ISA_PORTABLE is compiled for.
#if defined(__aarch64__) && defined(__ARM_NEON)
#define HAS_NEON
#endif

#define SIMD_VARIANT(kernel, isa, attributes, call) \
  attributes static void kernel##_##isa(void *context, int64_t task, int32_t thread) { call; }

#define SIMD_VARIANTS(kernel, CALL)                                                   \
  SIMD_VARIANT(kernel, portable, , CALL(kernel, ISA_PORTABLE))                        \
  SIMD_VARIANT(kernel, avx2, TARGET("avx2,bmi,bmi2"), CALL(kernel, ISA_AVX2))         \
  SIMD_VARIANT(kernel, avx512, TARGET("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2"), \
               CALL(kernel, ISA_AVX512))                                              \
  static const Task kernel##_for[ISAS] = {kernel##_portable, kernel##_avx2, kernel##_avx512}

#define CALL_PLAINLY(kernel, isa) kernel(context, task, thread)
#define CALL_WITH_ISA(kernel, isa) kernel(context, task, thread, isa)

// These define kernel_for[isa]. The second's kernel also takes the instruction set, as a constant.
#define SIMD_TASK(kernel) SIMD_VARIANTS(kernel, CALL_PLAINLY)
#define SIMD_TASK_OF_ISA(kernel) SIMD_VARIANTS(kernel, CALL_WITH_ISA)

#endif
