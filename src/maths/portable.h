// What lets the headers of this folder compile as both C11 and CUDA.
#ifndef GBT_MATHS_PORTABLE_H
#define GBT_MATHS_PORTABLE_H

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { NONE = -1 };

// What arithmetic.mk could not override.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || FLT_EVAL_METHOD < 0 || FLT_EVAL_METHOD == 2
#error "gbt needs exact arithmetic: remove fast maths and x87 maths from the compiler's flags"
#endif
static_assert(sizeof 1.0 == sizeof(double), "gbt cannot be built with -fsingle-precision-constant");

// A formula over up to LANES items is a SIMD loop on the host and one thread's item on the device.
#ifdef __CUDACC__
#define MATHS __host__ __device__ __forceinline__
#define LONG_MATHS __host__ __device__ __noinline__ inline
#define LANES 1
#define SIMD_LOOP
#define UNROLLED
#else
#define MATHS static inline __attribute__((always_inline))
// For a formula too long to copy into each caller.
#define LONG_MATHS static __attribute__((noinline, unused))
#define LANES 256
#define SIMD_LOOP _Pragma("omp simd")
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// On the device, a loop over outputs is unrolled so that a thread has several loads in flight.
#ifdef __CUDA_ARCH__
#define OVERLAP_LOADS _Pragma("unroll 4")
#else
#define OVERLAP_LOADS
#endif

// Threads that share a piece of work: a warp or a whole block on the device, one thread on the
// host.
typedef struct {
  int32_t member;
  int32_t size;
} Team;

MATHS void team_sync(Team team) {
#ifdef __CUDA_ARCH__
  team.size <= 32 ? __syncwarp() : __syncthreads();
#else
  (void)team;
#endif
}

MATHS uint64_t bits_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

MATHS double double_of(uint64_t bits) {
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

// Keys are in the order of their numbers, and both zeros have one key.
MATHS uint64_t key_of(double x) {
  uint64_t bits = bits_of(x + 0.0);
  return bits ^ (-(bits >> 63) | 1ULL << 63);
}

MATHS double number_of(uint64_t key) { return double_of(key >> 63 ? key ^ 1ULL << 63 : ~key); }

// Unlike fmax and fmin, these vectorise, and treat NaN and signed zeros alike on every device.
MATHS double larger(double a, double b) { return a > b ? a : b; }
MATHS double smaller(double a, double b) { return a < b ? a : b; }

MATHS int64_t max_i64(int64_t a, int64_t b) { return a > b ? a : b; }
MATHS int64_t min_i64(int64_t a, int64_t b) { return a < b ? a : b; }
MATHS int64_t clamp_i64(int64_t x, int64_t low, int64_t high) {
  return min_i64(max_i64(x, low), high);
}
MATHS int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
MATHS int64_t round_up(int64_t a, int64_t step) { return divide_up(a, step) * step; }

// The smallest b with x < 2^b.
MATHS int32_t bit_length(uint64_t x) {
  int32_t length = 0;
  for (; x != 0; x >>= 1) length++;
  return length;
}

#endif
