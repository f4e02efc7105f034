// Concordance, by a merge sort that counts pairs.
//
// A row has an entry for the last time at which it is known to be alive, and one for the time by
// which it is known to have ended; they are one if no other comes between. The entries start in the
// order of time, so a pair of rows is in a known order if one's end comes before the other's life.
// Merging two runs by score meets each such pair once. With strata or late entry, a life of
// negative weight at the row's entry takes back its pairs with the ends before that.
#ifndef GBT_MATHS_CONCORDANCE_H
#define GBT_MATHS_CONCORDANCE_H

#include "loss.h"

// A thread of the device merges MERGE_ENTRIES. The first runs are sorted by counting.
enum { MERGE_ENTRIES = 8, FIRST_RUN = 128 };

#define PAIR_SCALE 0x1p60

typedef struct {
  int32_t row;
  int8_t life;  // 1, 0 or -1
  bool is_end;
} TimeEntry;

typedef struct {
  double score;
  double alive;  // its weight, if it is a life
  double ended;  // the weight of its run's ends, up to and including it
} ScoredEntry;

typedef struct {
  int64_t count;
  const TimeEntry *entries;
  double unit;  // a power of two, which keeps the sum of the weights under 1
  ScoredEntry *runs;
  ScoredEntry *merged;
  int64_t run_length;
} Lifetimes;

// `is_first` is 0 or 1. It has no branch, as a sort's choices cannot be predicted.
MATHS double chosen(int64_t is_first, double first, double second) {
  uint64_t mask = -(uint64_t)is_first;
  return double_of((bits_of(first) & mask) | (bits_of(second) & ~mask));
}

// In the order of the numbers, and with room to add 1.
MATHS int64_t signed_key(double x) { return (int64_t)(key_of(isnan(x) ? 0 : x) ^ 1ULL << 63); }

// Into `merged`, where each has only its own weight.
MATHS void score_entries(const Lifetimes *lives, const LossInput *input, int64_t first,
                         int64_t end) {
  for (int64_t i = first; i < end; i++) {
    const TimeEntry own = lives->entries[i];
    double weight = weight_of(input, own.row) * lives->unit;
    ScoredEntry entry = {*matrix_column(&input->scores, own.row, 0), own.life * weight,
                         own.is_end * weight};
    lives->merged[i] = entry;
  }
}

// The weight, at PAIR_SCALE, of a life's pairs with the ends of a lower score; a tie counts half.
MATHS int64_t rising_pairs(double alive, double below, double through) {
  return (int64_t)(alive * (below + through) * (PAIR_SCALE / 2) + copysign(0.5, alive));
}

// Sorts `count` entries of one first run from `merged` into `runs`, and gives their rising pairs.
MATHS int64_t place_entries(const Lifetimes *lives, int64_t first, int64_t count) {
  int64_t start = first - first % FIRST_RUN, end = min_i64(start + FIRST_RUN, lives->count);
  int64_t keys[LANES], places[LANES], pairs = 0;
  double ended[LANES], below[LANES], through[LANES];
  for (int64_t i = 0; i < count; i++) {
    keys[i] = signed_key(lives->merged[first + i].score);
    places[i] = start;
    ended[i] = below[i] = through[i] = 0;
  }
  for (int64_t j = start; j < end; j++) {
    int64_t key = signed_key(lives->merged[j].score);
    double weight = lives->merged[j].ended;
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++) {
      int64_t is_earlier = j < first + i, is_ahead = key < keys[i] + is_earlier;
      places[i] += is_ahead;
      ended[i] += chosen(is_ahead, weight, 0);
      through[i] += chosen(is_ahead & is_earlier, weight, 0);
      below[i] += chosen((key < keys[i]) & is_earlier, weight, 0);
    }
  }
  for (int64_t i = 0; i < count; i++) {
    ScoredEntry entry = lives->merged[first + i];
    entry.ended += ended[i];
    lives->runs[places[i]] = entry;
    pairs += rising_pairs(entry.alive, below[i], through[i]);
  }
  return pairs;
}

MATHS int64_t sort_first_runs(const Lifetimes *lives, int64_t first, int64_t end) {
  int64_t pairs = 0;
  for (int64_t count = 1; first < end; first += count) {
    if (LANES > 1) count = min_i64(end - first, FIRST_RUN - first % FIRST_RUN);
    pairs += place_entries(lives, first, count);
  }
  return pairs;
}

typedef struct {
  const ScoredEntry *entries;
  int64_t count;
} ScoredRun;

MATHS double ended_before(ScoredRun run, int64_t at) {
  return at > 0 ? run.entries[at - 1].ended : 0;
}

// How many of the first `taken` entries of a merge are from the earlier run, which wins ties.
MATHS int64_t taken_from_earlier(ScoredRun earlier, ScoredRun later, int64_t taken) {
  int64_t low = max_i64(0, taken - later.count), high = min_i64(taken, earlier.count);
  while (low < high) {
    int64_t middle = (low + high) / 2;
    if (earlier.entries[middle].score <= later.entries[taken - 1 - middle].score) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

MATHS int64_t count_below(ScoredRun run, double score) {
  int64_t found = 0;
  for (int64_t span = run.count + 1; span > 1; span -= span / 2)
    found += run.entries[found + span / 2 - 1].score < score ? span / 2 : 0;
  return found;
}

// Writes the entries from `first` to `end` of one merge, and gives their rising pairs.
MATHS int64_t merge_part(ScoredRun earlier, ScoredRun later, int64_t first, int64_t end,
                         ScoredEntry *merged) {
  int64_t a = taken_from_earlier(earlier, later, first), b = first - a, pairs = 0;
  double through = ended_before(earlier, a), later_through = ended_before(later, b);
  // The last score that was taken from the earlier run, and that run's weight below it.
  double last = a > 0 ? earlier.entries[a - 1].score : (double)NAN;
  double below_last = a > 0 ? ended_before(earlier, count_below(earlier, last)) : 0;
  for (int64_t at = first; at < end; at++) {
    const ScoredEntry *left = &earlier.entries[min_i64(a, earlier.count - 1)];
    const ScoredEntry *right = &later.entries[min_i64(b, later.count - 1)];
    bool is_earlier = (b == later.count) | ((a < earlier.count) & (left->score <= right->score));
    ScoredEntry entry = left[(right - left) & -(int64_t)!is_earlier];
    a += is_earlier;
    b += !is_earlier;
    double below = chosen(entry.score == last, below_last, through);
    pairs += rising_pairs(entry.alive, below, through) & -(int64_t)!is_earlier;
    below_last = chosen(is_earlier, below, below_last);
    last = chosen(is_earlier, entry.score, last);
    through = chosen(is_earlier, entry.ended, through);
    later_through = chosen(is_earlier, later_through, entry.ended);
    entry.ended = through + later_through;
    merged[at] = entry;
  }
  return pairs;
}

MATHS int64_t merge_entries(const Lifetimes *lives, int64_t first, int64_t end) {
  int64_t length = lives->run_length, pairs = 0;
  end = min_i64(end, lives->count);
  for (int64_t start = first & -(2 * length); start < end; start += 2 * length) {
    ScoredRun earlier = {lives->runs + start, min_i64(length, lives->count - start)};
    ScoredRun later = {earlier.entries + earlier.count,
                       min_i64(length, lives->count - start - earlier.count)};
    pairs += merge_part(earlier, later, max_i64(first - start, 0), min_i64(end - start, 2 * length),
                        lives->merged + start);
  }
  return pairs;
}

#endif
