#include "stable_partition.h"

#include "simd.h"

#if defined(HAS_X86_DISPATCH)
#include <immintrin.h>
#elif defined(HAS_NEON)
#include <arm_neon.h>
#endif

void prepare_byte_shuffles(ByteShuffles *shuffles) {
  CLEAR(shuffles, 1);
  for (int32_t bits = 0; bits < 1 << OCTET; bits++) {
    uint8_t *next = shuffles->bytes[bits];
    for (int32_t byte = 0; byte < 2 * OCTET; byte++) {
      if (bits >> byte / 2 & 1) *next++ = (uint8_t)byte;
    }
  }
}

KERNEL int32_t partition_rest(const uint8_t *sides, uint16_t *rows, int64_t done, int64_t lefts,
                              int32_t count, uint16_t *spare) {
  for (int64_t i = done; i < count; i++) {
    rows[lefts] = spare[i - lefts] = rows[i];
    lefts += sides[i] / GOES_FIRST;
  }
  COPY(rows + lefts, spare, count - lefts);
  return (int32_t)lefts;
}

#ifdef HAS_X86_DISPATCH
// A store reaches no further than the rows that have been read.
TARGET("avx2")
static int32_t partition_octets(const ByteShuffles *shuffles, const uint8_t *sides, uint16_t *rows,
                                int32_t count, uint16_t *spare) {
  const __m128i *bytes = (const __m128i *)(const void *)shuffles->bytes;
  int64_t done = 0, lefts = 0;
  for (; done + OCTET <= count; done += OCTET) {
    uint8_t own = (uint8_t)_mm_movemask_epi8(_mm_loadl_epi64((const void *)(sides + done)));
    __m128i octet = _mm_loadu_si128((const void *)(rows + done));
    _mm_storeu_si128((void *)(rows + lefts), _mm_shuffle_epi8(octet, bytes[own]));
    _mm_storeu_si128((void *)(spare + done - lefts), _mm_shuffle_epi8(octet, bytes[own ^ 0xFF]));
    lefts += __builtin_popcount(own);
  }
  return partition_rest(sides, rows, done, lefts, count, spare);
}
#elif defined(HAS_NEON)
static int32_t partition_octets(const ByteShuffles *shuffles, const uint8_t *sides, uint16_t *rows,
                                int32_t count, uint16_t *spare) {
  static const uint8_t bits[OCTET] = {1, 2, 4, 8, 16, 32, 64, 128};
  int64_t done = 0, lefts = 0;
  for (; done + OCTET <= count; done += OCTET) {
    uint8x8_t is_first = vtst_u8(vld1_u8(sides + done), vdup_n_u8(GOES_FIRST));
    uint8_t own = vaddv_u8(vand_u8(is_first, vld1_u8(bits)));
    uint8x16_t octet = vreinterpretq_u8_u16(vld1q_u16(rows + done));
    vst1q_u16(rows + lefts,
              vreinterpretq_u16_u8(vqtbl1q_u8(octet, vld1q_u8(shuffles->bytes[own]))));
    vst1q_u16(spare + done - lefts,
              vreinterpretq_u16_u8(vqtbl1q_u8(octet, vld1q_u8(shuffles->bytes[own ^ 0xFF]))));
    lefts += __builtin_popcount(own);
  }
  return partition_rest(sides, rows, done, lefts, count, spare);
}
#endif

int32_t partition_by_sides(Isa isa, const ByteShuffles *shuffles, const uint8_t *sides,
                           uint16_t *rows, int32_t count, uint16_t *spare) {
  (void)isa, (void)shuffles;
#if defined(HAS_X86_DISPATCH)
  if (isa != ISA_PORTABLE) return partition_octets(shuffles, sides, rows, count, spare);
#elif defined(HAS_NEON)
  return partition_octets(shuffles, sides, rows, count, spare);
#endif
  return partition_rest(sides, rows, 0, 0, count, spare);
}
