// Searches histograms for splits.
#include "../base/system.h"
#include "../maths/finish_split.h"
#include "engine.h"

bool cpu_prepare_search(Engine *engine) {
  Job *job = engine->job;
  TreeShape shape = engine->training->shape;
  int32_t levels = engine->training->binning.most_levels;
  for (int32_t thread = 0; thread < job->threads; thread++) {
    LevelScratch *scratch = &engine->scratch[thread].levels;
    RESERVE(job, scratch->hist, level_hist_size(shape, levels));
    RESERVE(job, scratch->ranked, 2 * (int64_t)levels);
    RESERVE(job, scratch->workspace, ranking_workspace(shape.outputs, levels));
  }
  return true;
}

// Counts the positions whose scores may reach `bar`, from a bound that needs no division and leaves
// out the penalties that only lower a score.
KERNEL int64_t count_promising_splits(const SearchRule *rule, const CumulativeHist *hist,
                                      MissingSide missing, double to_beat, bool is_noisy) {
  const BinSums sums = output_bin_sums(rule, hist, missing, 0);
  double l2 = rule->penalty.l2, noise = rule->bias.noise;
  double parent = is_noisy ? parent_score(rule, hist) * (1 - 0x1p-44) : 0;
  double needed = to_beat * (1 - 0x1p-40) - parent;
  int64_t promising = 0;
  // The padding repeats the totals, and saves the loop its scalar end.
#pragma omp simd reduction(+ : promising)
  for (int64_t i = 0; i < hist->stride; i++) {
    double g = left_g(&sums, i), h = left_h(&sums, i);
    double right_g = sums.g_total - g, left = h + l2, right = sums.h_total - h + l2;
    double both = left * right, numerator = g * g * right + right_g * right_g * left;
    if (is_noisy) numerator = (numerator - parent * both) * (1 + noise * split_noise(&sums, i));
    promising += !(numerator <= needed * both);
  }
  return promising;
}

// Most features cannot beat the best split so far, which is quicker to show than to score them.
KERNEL bool cannot_win(const SearchRule *rule, const CumulativeHist *hist, double to_beat) {
  // In this range no product underflows.
  bool is_bounded = rule->shape.outputs == 1 && !rule->bounds && to_beat > 0x1p-200 &&
                    rule->channel[1].unit > 0x1p-200;
  if (!is_bounded) return false;
  for (int32_t side = 0; side <= (int32_t)hist_has_missing(rule, hist); side++) {
    int64_t promising = rule->bias.noise > 0
                            ? count_promising_splits(rule, hist, (MissingSide)side, to_beat, true)
                            : count_promising_splits(rule, hist, (MissingSide)side, to_beat, false);
    if (promising > 0) return false;
  }
  return true;
}

KERNEL void search_feature(const Engine *engine, SearchTask *task, int32_t which, int32_t index,
                           const int64_t *sums, const Scratch *scratch) {
  const Training *training = engine->training;
  const Build *build = &engine->step->builds[task->build];
  const NodeHistogram *node = &build->nodes[which];
  int64_t searched_node = 2 * (int64_t)task->build + which;
  if (!is_candidate(node, engine->step->allowed, searched_node, index, &training->column_draw))
    return;
  const Feature *feature = &training->binning.features[index];
  SearchRule rule = searched_node_rule(engine, searched_node);
  CumulativeHist hist =
      feature_hist(slot_histogram(engine, node->slot), feature, rule.shape.channels);
  hist.sums = sums;
  if (feature->kind == FEATURE_NUMERIC) {
    if (cannot_win(&rule, &hist, task->best[which].score)) return;
    search_hist(warp_team(), &rule, &hist, index, &task->best[which]);
    return;
  }
  search_node_levels(engine, searched_node, index, &hist, &task->best[which], scratch);
}

// One running sum serves both channels. The next feature's histograms are fetched meanwhile.
KERNEL void accumulate_pairs(uint64_t *restrict pairs, int64_t *restrict built,
                             const int64_t *sibling, int64_t bins) {
  uint64_t running = 0;
  for (int64_t bin = 0; bin < bins; bin += 4) {
    __builtin_prefetch(built + 2 * (bins + bin), 0, 2);
    __builtin_prefetch(sibling + 2 * (bins + bin), 0, 2);
    pairs[bin] = running += pairs[bin];
    pairs[bin + 1] = running += pairs[bin + 1];
    pairs[bin + 2] = running += pairs[bin + 2];
    pairs[bin + 3] = running += pairs[bin + 3];
  }
  SIMD_LOOP
  for (int64_t bin = 0; bin < bins; bin++) {
    built[bin] = pair_gradient(pairs[bin]);
    built[bins + bin] = pair_hessian(pairs[bin]);
    pairs[bin] = 0;
  }
}

KERNEL void accumulate_sums(int64_t *sums, int64_t bins) {
  int64_t running = 0;
  for (int64_t bin = 0; bin < bins; bin += 4) {
    sums[bin] = running += sums[bin];
    sums[bin + 1] = running += sums[bin + 1];
    sums[bin + 2] = running += sums[bin + 2];
    sums[bin + 3] = running += sums[bin + 3];
  }
}

// The deepest level is bound by memory traffic, so its histograms are not stored, except those that
// the step reads later: the first feature's and the best's.
KERNEL void search_place(const Engine *engine, SearchTask *task, int32_t place, uint64_t *pairs,
                         const Scratch *scratch) {
  const Build *build = &engine->step->builds[task->build];
  const Feature *feature = stored_feature(engine, place);
  int32_t channels = engine->training->shape.channels;
  int32_t index = engine->training->binning.stored[place];
  int32_t nodes = build->nodes[SIBLING].node == NONE ? 1 : 2;
  int64_t bins = padded_bins(feature), size = channels * bins;
  _Alignas(CACHE_LINE) int64_t temporary[2][4 * BYTE_BINS];  // with room for what is prefetched
  int64_t *stored[2], *sums[2];
  for (int32_t which = BUILT; which <= SIBLING; which++) {
    stored[which] = slot_histogram(engine, build->nodes[which < nodes ? which : BUILT].slot) +
                    histogram_offset(feature, channels, 0);
    sums[which] = pairs && build->is_deepest ? temporary[which] : stored[which];
  }
  if (pairs) accumulate_pairs(pairs, sums[BUILT], stored[SIBLING], bins);
  for (int64_t c = 0; c < channels && !pairs; c++) accumulate_sums(sums[BUILT] + c * bins, bins);
  if (nodes == 2) {
    const int64_t *parent = stored[SIBLING], *built = sums[BUILT];
    int64_t *sibling = sums[SIBLING];
    SIMD_LOOP
    for (int64_t i = 0; i < size; i++) sibling[i] = parent[i] - built[i];
  }
  for (int32_t which = BUILT; which < nodes; which++) {
    search_feature(engine, task, which, index, sums[which], scratch);
    bool is_read_later = place == 0 || task->best[which].feature == index;
    if (sums[which] != stored[which] && is_read_later) COPY(stored[which], sums[which], size);
  }
}

typedef struct {
  const Engine *engine;
  SearchTask *task;
  uint64_t *pairs;
} SearchRequest;

KERNEL void search_span(void *context, int64_t unused, int32_t thread) {
  (void)unused;
  const Engine *engine = ((const SearchRequest *)context)->engine;
  SearchTask *task = ((const SearchRequest *)context)->task;
  uint64_t *pairs = ((const SearchRequest *)context)->pairs;
  task->best[BUILT] = task->best[SIBLING] = no_split();
  const Comm *comm = engine->job->comm;
  for (int32_t place = task->span.begin; place < task->span.end; place++) {
    if (comm && place_owner(place, comm->size) != comm->rank) continue;
    search_place(engine, task, place, pairs, &engine->scratch[thread]);
    if (pairs) pairs += PAIR_STRIDE;
  }
}
SIMD_TASK(search_span);

void cpu_search_span(const Engine *engine, SearchTask *task, uint64_t *pairs, int32_t thread) {
  SearchRequest request = {engine, task, NULL};
  request.pairs = pairs;
  search_span_for[engine->isa](&request, 0, thread);
}

void cpu_finish_split(const Engine *engine, int32_t searched_node) {
  const Binning *binning = &engine->training->binning;
  Split *split = &engine->splits[searched_node];
  if (split->score == NO_SCORE) return;
  const Feature *feature = &binning->features[split->feature];
  SearchRule rule = searched_node_rule(engine, searched_node);
  bool needs_bins = needs_centring(&rule, feature) || needs_middles(&rule, feature);
  CumulativeHist hist = needs_bins && is_small(engine, searched_node / 2)
                            ? cpu_small_node_hist(engine, searched_node / 2, feature)
                            : searched_node_totals(engine, searched_node, feature);
  finish_split(warp_team(), &rule, feature, &hist, split,
               engine->middles + (int64_t)searched_node * rule.shape.outputs);
  COPY(engine->level_sets + (int64_t)searched_node * binning->widest_set,
       feature_level_set(engine, searched_node, feature), level_set_words(feature));
}
