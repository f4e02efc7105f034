#include "packed_sums.h"

#include "../maths/portable.h"

void find_widths(const int64_t *values, int64_t count, int32_t terms, int64_t *widths) {
  for (int64_t first = 0; first < count; first += PACKED_BLOCK) {
    uint64_t sizes = 0;
    for (int64_t i = first; i < min_i64(first + PACKED_BLOCK, count); i++)
      sizes |= values[i] < 0 ? -(uint64_t)values[i] : (uint64_t)values[i];
    *widths++ =
        sizes == 0 ? 0 : min_i64(bit_length(sizes) + bit_length((uint64_t)terms - 1) + 1, 64);
  }
}

int64_t pack_sums(const int64_t *values, int64_t count, const int64_t *widths, int64_t *words) {
  int64_t written = 0;
  for (int64_t first = 0; first < count; first += PACKED_BLOCK) {
    int64_t width = *widths++, end = min_i64(first + PACKED_BLOCK, count);
    for (int64_t i = first; i < end && width > 0;) {
      uint64_t word = 0;
      for (int64_t shift = 0; shift + width <= 64 && i < end; shift += width)
        word += (uint64_t)values[i++] << shift;
      words[written++] = (int64_t)word;
    }
  }
  return written;
}

// From the last word back, so that none is overwritten before it is read.
void unpack_sums(int64_t *values, int64_t count, const int64_t *widths, int64_t words) {
  for (int64_t block = divide_up(count, PACKED_BLOCK) - 1; block >= 0; block--) {
    int64_t *own = values + block * PACKED_BLOCK, width = widths[block];
    int64_t size = min_i64(PACKED_BLOCK, count - block * PACKED_BLOCK);
    if (width == 0) {
      memset(own, 0, (size_t)size * sizeof *own);
      continue;
    }
    int64_t fields = 64 / width;
    uint64_t sign = 1ULL << (width - 1);
    for (int64_t first = (size - 1) / fields * fields; first >= 0; first -= fields) {
      uint64_t word = (uint64_t)values[--words];
      for (int64_t i = first; i < min_i64(first + fields, size); i++) {
        uint64_t value = ((word & (2 * sign - 1)) ^ sign) - sign;
        own[i] = (int64_t)value;
        word = (word - value) >> (width - 1) >> 1;
      }
    }
  }
}
