#include "sample.h"

#include "../maths/rng.h"
#include "sort.h"

// Lists the rows whose hash falls in the lowest `share` of the range.
static bool shortlist(Job *job, uint64_t key, int64_t rows, double share, int32_t **listed,
                      int64_t *count) {
  uint64_t rate = (uint64_t)(smaller(share, 1) * (double)EVERY_ROW);
  int64_t room = 0;
  *count = 0;
  for (int64_t row = 0; row < rows; row++) {
    if (!row_is_sampled(key, row, rate)) continue;
    if (*count == room) {
      room = 2 * room + 1024;
      RESERVE(job, *listed, room);
    }
    (*listed)[(*count)++] = (int32_t)row;
  }
  return true;
}

bool sample_rows(Job *job, uint64_t key, int64_t rows, int64_t size, int32_t *chosen) {
  if (size == 0) return true;
  int32_t *listed = NULL;
  int64_t count = 0;
  for (int64_t aim = size + size / 16 + 64; count < size; aim *= 2) {
    TRY(shortlist(job, key, rows, (double)aim / (double)rows, &listed, &count));
  }
  uint64_t *hashes = NULL;
  RESERVE(job, hashes, 2 * count);
  for (int64_t i = 0; i < count; i++) hashes[i] = hash_with(key, (uint64_t)listed[i]);
  sort_keys(hashes, hashes + count, count);
  for (int64_t i = 0; i < count; i++) {
    if (hash_with(key, (uint64_t)listed[i]) <= hashes[size - 1]) *chosen++ = listed[i];
  }
  job_free(job, hashes);
  job_free(job, listed);
  return true;
}
