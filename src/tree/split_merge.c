#include "split_merge.h"

// Null if this rank has none.
static const Split *own_split(const Step *step, int64_t answer) {
  bool is_searched = step->builds[answer / 2].nodes[answer % 2].is_searched;
  return is_searched && step->splits[answer].score != NO_SCORE ? &step->splits[answer] : NULL;
}

static int64_t score_bid(const Split *split) {
  return split ? (int64_t)(key_of(split->score) ^ 1ULL << 63) : INT64_MIN;
}

// Leaves each answer's best feature, negated. The order is that of split_beats.
static bool bid(Job *job, const Step *step, int64_t *bids) {
  int64_t answers = 2LL * step->build_count;
  for (int64_t answer = 0; answer < answers; answer++) {
    bids[answer] = score_bid(own_split(step, answer));
  }
  TRY(cluster_maxima(job, bids, answers));
  for (int64_t answer = 0; answer < answers; answer++) {
    const Split *split = own_split(step, answer);
    bids[answer] = split && score_bid(split) == bids[answer] ? -split->feature : INT64_MIN;
  }
  return cluster_maxima(job, bids, answers);
}

// Only the winner adds to the zeros. A split that stays zero has no gain.
bool find_winners(Job *job, const Training *training, Step *step, Winners *winners) {
  if (!job->comm) return true;
  const Binning *binning = &training->binning;
  int64_t answers = 2LL * step->build_count, outputs = step->bounds ? training->shape.outputs : 0;
  int64_t words =
      answers * ((int64_t)(sizeof(Split) / sizeof(uint32_t)) + 2 * outputs + binning->widest_set);
  RESERVE(job, winners->bids, answers);
  RESERVE(job, winners->words, words);
  CLEAR(winners->words, words);
  Split *splits = (Split *)(void *)winners->words;
  double *middles = (double *)(void *)(splits + answers);
  uint32_t *level_sets = (uint32_t *)(void *)(middles + answers * outputs);
  TRY(bid(job, step, winners->bids));
  for (int64_t answer = 0; answer < answers; answer++) {
    const Split *split = own_split(step, answer);
    if (!split || winners->bids[answer] != -split->feature) continue;
    const Feature *feature = &binning->features[split->feature];
    splits[answer] = *split;
    if (feature->direction != 0) {
      COPY(middles + answer * outputs, step->middles + answer * outputs, outputs);
    }
    COPY(level_sets + answer * binning->widest_set, step->level_sets + answer * binning->widest_set,
         level_set_words(feature));
  }
  step->splits = splits;
  step->middles = middles;
  step->level_sets = level_sets;
  return cluster_sum_counts(job, winners->words, words);
}
