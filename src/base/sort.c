#include "sort.h"

#include "job.h"

enum { PASSES = 3, MAX_DIGIT_BITS = 11, FEW_KEYS = 32 };

static void insertion_sort(uint64_t *keys, int64_t count) {
  for (int64_t i = 1; i < count; i++) {
    uint64_t key = keys[i];
    int64_t at = i;
    for (; at > 0 && keys[at - 1] > key; at--) keys[at] = keys[at - 1];
    keys[at] = key;
  }
}

// Sorts by the PASSES digits of `bits` bits that lie above bit `shift`.
static void sort_by_digits(uint64_t *keys, uint64_t *spare, int64_t count, int32_t shift,
                           int32_t bits) {
  uint32_t next[PASSES][1 << MAX_DIGIT_BITS];
  uint64_t mask = (1U << bits) - 1;
  for (int32_t pass = 0; pass < PASSES; pass++) CLEAR(next[pass], mask + 1);
  for (int64_t i = 0; i < count; i++) {
    uint64_t key = spare[i] = keys[i];
    next[0][key >> shift & mask]++;
    next[1][key >> (shift + bits) & mask]++;
    next[2][key >> (shift + 2 * bits) & mask]++;
  }
  for (int32_t pass = 0; pass < PASSES; pass++, shift += bits) {
    uint32_t start = 0;
    for (uint64_t digit = 0; digit <= mask; digit++) {
      uint32_t size = next[pass][digit];
      next[pass][digit] = start;
      start += size;
    }
    const uint64_t *from = pass % 2 ? keys : spare;
    uint64_t *to = pass % 2 ? spare : keys;
    for (int64_t i = 0; i < count; i++) to[next[pass][from[i] >> shift & mask]++] = from[i];
  }
}

// The highest bits that differ tell most keys apart; the runs that they leave are sorted again.
void sort_keys(uint64_t *keys, uint64_t *spare, int64_t count) {
  if (count <= FEW_KEYS) {
    insertion_sort(keys, count);
    return;
  }
  uint64_t differing = 0;
  for (int64_t i = 1; i < count; i++) differing |= keys[i] ^ keys[0];
  if (differing == 0) return;
  int32_t bits = (int32_t)min_i64(MAX_DIGIT_BITS, bit_length((uint64_t)count));
  int32_t shift = (int32_t)max_i64(0, bit_length(differing) - PASSES * bits);
  sort_by_digits(keys, spare, count, shift, bits);
  for (int64_t begin = 0, end = 1; end <= count; end++) {
    if (end < count && keys[end] >> shift == keys[begin] >> shift) continue;
    if (end - begin > 1) sort_keys(keys + begin, spare, end - begin);
    begin = end;
  }
}

// From the highest digit that differs, down.
void sort_rows(KeyedRow *rows, KeyedRow *spare, int64_t count) {
  if (count <= FEW_KEYS) {
    for (int64_t i = 1; i < count; i++) {
      KeyedRow row = rows[i];
      int64_t at = i;
      for (; at > 0 && rows[at - 1].key > row.key; at--) rows[at] = rows[at - 1];
      rows[at] = row;
    }
    return;
  }
  uint64_t differing = 0;
  for (int64_t i = 1; i < count; i++) differing |= rows[i].key ^ rows[0].key;
  if (differing == 0) return;
  int32_t bits = (int32_t)min_i64(MAX_DIGIT_BITS, bit_length((uint64_t)count));
  int32_t shift = (int32_t)max_i64(0, bit_length(differing) - bits);
  uint64_t mask = (1U << bits) - 1;
  uint32_t next[(1 << MAX_DIGIT_BITS) + 1];
  CLEAR(next, mask + 2);
  for (int64_t i = 0; i < count; i++) next[(rows[i].key >> shift & mask) + 1]++;
  for (uint64_t digit = 1; digit <= mask; digit++) next[digit] += next[digit - 1];
  COPY(spare, rows, count);
  for (int64_t i = 0; i < count; i++) rows[next[spare[i].key >> shift & mask]++] = spare[i];
  for (uint64_t digit = 0, begin = 0; digit <= mask; begin = next[digit++]) {
    if (next[digit] > begin + 1) sort_rows(rows + begin, spare, (int64_t)(next[digit] - begin));
  }
}
