#include "sample.h"

#include "../maths/rng.h"
#include "cluster.h"
#include "sort.h"

// Lists the rows whose hash falls in the lowest `share` of the range.
static bool shortlist(Job *job, uint64_t key, int64_t rows, double share, Sample *listed) {
  uint64_t rate = (uint64_t)(smaller(share, 1) * (double)EVERY_ROW);
  int64_t room = 0;
  listed->count = 0;
  for (int64_t row = 0; row < rows; row++) {
    if (!row_is_sampled(key, row, rate)) continue;
    if (listed->count == room) {
      room = 2 * room + 1024;
      RESERVE(job, listed->rows, room);
    }
    listed->rows[listed->count++] = (int32_t)row;
  }
  return true;
}

typedef struct {
  uint64_t *rising;
  int64_t count;
} Hashes;

static int64_t count_through(const void *context, uint64_t key) {
  const Hashes *hashes = context;
  int64_t count = 0;
  for (int64_t span = hashes->count + 1; span > 1; span -= span / 2) {
    count += hashes->rising[count + span / 2 - 1] <= key ? span / 2 : 0;
  }
  return count;
}

bool sample_rows(Job *job, uint64_t key, int64_t rows, int64_t size, Sample *sample) {
  *sample = (Sample){NULL, 0};
  Shard shard;
  TRY(cluster_shard(job, rows, &shard));
  key = key_from_row(key, shard.first);
  for (int64_t aim = size + size / 16 + 64, listed = 0; listed < size; aim *= 2) {
    TRY(shortlist(job, key, rows, (double)aim / (double)shard.total, sample));
    listed = sample->count;
    TRY(cluster_sum(job, &listed, 1));
  }
  Hashes hashes = {NULL, sample->count};
  RESERVE(job, hashes.rising, 2 * hashes.count);
  for (int64_t i = 0; i < sample->count; i++)
    hashes.rising[i] = hash_with(key, (uint64_t)sample->rows[i]);
  sort_keys(hashes.rising, hashes.rising + hashes.count, hashes.count);
  uint64_t highest = 0;
  TRY(cluster_select(job, count_through, &hashes, size, &highest));
  int64_t kept = 0;
  for (int64_t i = 0; i < sample->count; i++) {
    sample->rows[kept] = sample->rows[i];
    kept += hash_with(key, (uint64_t)sample->rows[i]) <= highest;
  }
  sample->count = kept;
  job_free(job, hashes.rising);
  return true;
}
