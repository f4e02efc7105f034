#include "sample.h"

#include "../base/cluster.h"
#include "../base/parallel.h"
#include "../base/sort.h"
#include "../maths/rng.h"

enum { WORD_ROWS = 64, TASK_WORDS = 1024 };

typedef struct {
  uint64_t key;
  uint64_t rate;
  int64_t rows;
  uint64_t *words;  // a bit for each row
} RowMask;

static void mark_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const RowMask mask = *(const RowMask *)context;
  int64_t end = min_i64((task + 1) * TASK_WORDS, divide_up(mask.rows, WORD_ROWS));
  for (int64_t word = task * TASK_WORDS; word < end; word++) {
    uint64_t bits = 0;
    int64_t first = word * WORD_ROWS;
    for (int64_t row = min_i64(first + WORD_ROWS, mask.rows) - 1; row >= first; row--) {
      bits += bits + row_is_sampled(mask.key, row, mask.rate);
    }
    mask.words[word] = bits;
  }
}

// Lists the rows whose hash falls in the lowest `share` of the range.
static bool shortlist(Job *job, uint64_t key, int64_t rows, double share, Sample *listed) {
  RowMask mask = {key, (uint64_t)(smaller(share, 1) * (double)EVERY_ROW), rows, NULL};
  int64_t words = divide_up(rows, WORD_ROWS), count = 0;
  RESERVE(job, mask.words, words);
  parallel_for(job, divide_up(words, TASK_WORDS), (double)rows, mark_rows, &mask);
  for (int64_t word = 0; word < words; word++) count += __builtin_popcountll(mask.words[word]);
  RESERVE(job, listed->rows, count);
  listed->count = 0;
  for (int64_t word = 0; word < words; word++) {
    for (uint64_t bits = mask.words[word]; bits != 0; bits &= bits - 1) {
      listed->rows[listed->count++] = (int32_t)(word * WORD_ROWS + __builtin_ctzll(bits));
    }
  }
  job_free(job, mask.words);
  return true;
}

typedef struct {
  uint64_t *rising;
  int64_t count;
} Hashes;

static int64_t count_through(const void *context, uint64_t key) {
  const Hashes *hashes = context;
  return count_at_most(hashes->rising, sizeof *hashes->rising, hashes->count, key);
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
