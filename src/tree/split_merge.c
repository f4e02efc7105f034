#include "split_merge.h"

// Null if this rank has none.
static const Split *own_split(const Step *step, int64_t searched_node) {
  bool is_searched = step->builds[searched_node / 2].nodes[searched_node % 2].is_searched;
  return is_searched && step->splits[searched_node].score != NO_SCORE ? &step->splits[searched_node]
                                                                      : NULL;
}

static int64_t score_key(const Split *split) {
  return split ? (int64_t)(key_of(split->score) ^ 1ULL << 63) : INT64_MIN;
}

// Leaves each searched node's best feature, negated. The order is that of split_beats.
static bool find_best_features(Job *job, const Step *step, int64_t *best_keys) {
  int64_t searched_count = 2LL * step->build_count;
  for (int64_t searched_node = 0; searched_node < searched_count; searched_node++) {
    best_keys[searched_node] = score_key(own_split(step, searched_node));
  }
  TRY(cluster_maxima(job, best_keys, searched_count));
  for (int64_t searched_node = 0; searched_node < searched_count; searched_node++) {
    const Split *split = own_split(step, searched_node);
    best_keys[searched_node] =
        split && score_key(split) == best_keys[searched_node] ? -split->feature : INT64_MIN;
  }
  return cluster_maxima(job, best_keys, searched_count);
}

// The rank that has a node's best split writes it, and the others write zeros, so a sum shares it.
// A split that stays zero has no gain.
bool merge_best_splits(Job *job, const Training *training, Step *step, SplitMerge *split_merge) {
  if (!job->comm) return true;
  const Binning *binning = &training->binning;
  int64_t searched_count = 2LL * step->build_count,
          outputs = step->bounds ? training->shape.outputs : 0;
  int64_t words = searched_count *
                  ((int64_t)(sizeof(Split) / sizeof(uint32_t)) + 2 * outputs + binning->widest_set);
  RESERVE(job, split_merge->best_keys, searched_count);
  RESERVE(job, split_merge->words, words);
  CLEAR(split_merge->words, words);
  Split *splits = (Split *)(void *)split_merge->words;
  double *middles = (double *)(void *)(splits + searched_count);
  uint32_t *level_sets = (uint32_t *)(void *)(middles + searched_count * outputs);
  TRY(find_best_features(job, step, split_merge->best_keys));
  for (int64_t searched_node = 0; searched_node < searched_count; searched_node++) {
    const Split *split = own_split(step, searched_node);
    if (!split || split_merge->best_keys[searched_node] != -split->feature) continue;
    const Feature *feature = &binning->features[split->feature];
    splits[searched_node] = *split;
    if (feature->direction != 0) {
      COPY(middles + searched_node * outputs, step->middles + searched_node * outputs, outputs);
    }
    COPY(level_sets + searched_node * binning->widest_set,
         step->level_sets + searched_node * binning->widest_set, level_set_words(feature));
  }
  step->splits = splits;
  step->middles = middles;
  step->level_sets = level_sets;
  return cluster_sum_counts(job, split_merge->words, words);
}
