#include "packed_sums.h"

#include "../maths/portable.h"

typedef struct {
  uint32_t width;  // 0 if the sums all are
  uint32_t zeros;
} Field;

static Field narrowest_field(const int64_t *sums, int64_t count) {
  uint64_t ones = 0, sizes = 0;
  for (int64_t i = 0; i < count; i++) {
    ones |= (uint64_t)sums[i];
    sizes |= (uint64_t)(sums[i] ^ (sums[i] >> 63));
  }
  if (ones == 0) return (Field){0, 0};
  uint32_t zeros = (uint32_t)__builtin_ctzll(ones);
  return (Field){(uint32_t)bit_length(sizes >> zeros) + 1, zeros};
}

// No branch asks whether a field crosses into the next word, as it would be mispredicted.
static void pack_block(const int64_t *sums, int64_t count, Field field, uint64_t *words) {
  uint64_t mask = UINT64_MAX >> (64 - field.width), word = 0, filled = 0;
  for (int64_t i = 0; i < count; i++) {
    uint64_t bits = (uint64_t)sums[i] >> field.zeros & mask, crosses = (filled + field.width) / 64;
    *words = word |= bits << filled;
    words += crosses;
    word = (word & (crosses - 1)) | bits >> 1 >> (63 - filled);
    filled = (filled + field.width) % 64;
  }
  *words = word;
}

static void add_block(const uint64_t *words, int64_t count, Field field, int64_t *totals) {
  uint32_t spare = 64 - field.width;
  for (uint64_t i = 0, at = 0; i < (uint64_t)count; i++, at += field.width) {
    uint64_t bits = words[at / 64] >> at % 64 | words[at / 64 + 1] << 1 << (63 - at % 64);
    int64_t sum = (int64_t)(bits << spare) >> (spare - field.zeros);
    totals[i] = (int64_t)((uint64_t)totals[i] + (uint64_t)sum);
  }
}

int64_t pack_sums(const int64_t *sums, int64_t count, uint64_t *words) {
  int64_t written = 0;
  for (int64_t first = 0; first < count; first += PACKED_BLOCK) {
    int64_t size = min_i64(PACKED_BLOCK, count - first);
    Field field = narrowest_field(sums + first, size);
    words[written++] = (uint64_t)field.zeros << 32 | field.width;
    if (field.width > 0) pack_block(sums + first, size, field, words + written);
    written += divide_up(size * field.width, 64);
  }
  return written;
}

void add_packed_sums(const uint64_t *words, int64_t count, int64_t *totals) {
  for (int64_t first = 0; first < count; first += PACKED_BLOCK) {
    int64_t size = min_i64(PACKED_BLOCK, count - first);
    Field field = {(uint32_t)*words, (uint32_t)(*words >> 32)};
    if (field.width > 0) add_block(words + 1, size, field, totals + first);
    words += 1 + divide_up(size * field.width, 64);
  }
}
