// Concordance, by a merge sort that counts pairs.
//
// A row has an entry for the last time at which it is known to be alive, and one for the time by
// which it is known to have ended. The entries start in the order of time, so a pair of rows is in
// a known order if one's end comes before the other's life. Merging two runs by score meets each
// such pair once.
#ifndef GBT_MATHS_CONCORDANCE_H
#define GBT_MATHS_CONCORDANCE_H

#include "fixed.h"
#include "loss.h"

// A thread of the device merges this many entries.
enum { MERGE_ENTRIES = 8 };

#define PAIR_SCALE 0x1p60

typedef struct {
  double score;
  double alive;  // its weight, if it is a life
  double ended;  // the weight of its run's ends, up to and including it
} ScoredEntry;

typedef struct {
  int64_t count;
  const int32_t *rows;  // [entry] complemented for an end
  double unit;          // a power of two, which keeps the sum of the weights under 1
  ScoredEntry *runs;
  ScoredEntry *merged;
  int64_t run_length;
} Lifetimes;

MATHS void score_entries(const Lifetimes *lives, const LossInput *input, int64_t first,
                         int64_t end) {
  for (int64_t i = first; i < end; i++) {
    bool is_end = lives->rows[i] < 0;
    int64_t row = is_end ? ~lives->rows[i] : lives->rows[i];
    double weight = weight_of(input, row) * lives->unit;
    ScoredEntry entry = {*matrix_column(&input->scores, row, 0), is_end ? 0 : weight,
                         is_end ? weight : 0};
    lives->runs[i] = entry;
  }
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

// Writes the entries from `first` to `end` of one merge. Gives the weight, at PAIR_SCALE, of the
// pairs in which the row that ended has the lower score; a tie counts half.
MATHS int64_t merge_part(ScoredRun earlier, ScoredRun later, int64_t first, int64_t end,
                         ScoredEntry *merged) {
  int64_t a = taken_from_earlier(earlier, later, first), b = first - a, pairs = 0;
  // The last score that was found in both runs, and the earlier's weight below it.
  double tied_score = (double)NAN, below_tie = 0;
  for (int64_t at = first; at < end; at++) {
    const ScoredEntry *left = &earlier.entries[min_i64(a, earlier.count - 1)];
    const ScoredEntry *right = &later.entries[min_i64(b, later.count - 1)];
    bool is_earlier = (b == later.count) | ((a < earlier.count) & (left->score <= right->score));
    ScoredEntry entry = *(is_earlier ? left : right);
    a += is_earlier;
    b += !is_earlier;
    double through = ended_before(earlier, a), below = through;
    if ((earlier.entries[max_i64(a, 1) - 1].score == entry.score) & !is_earlier) {
      if (entry.score != tied_score)
        below_tie = ended_before(earlier, count_below(earlier, tied_score = entry.score));
      below = below_tie;
    }
    pairs += to_fine(entry.alive * (below + through), PAIR_SCALE / 2, false) * !is_earlier;
    entry.ended = through + ended_before(later, b);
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
