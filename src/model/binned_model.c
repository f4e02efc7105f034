#include "binned_model.h"

#include "../base/parallel.h"
#include "../base/sort.h"

enum { MOST_BINS = UINT16_MAX, MOST_INPUTS = UINT16_MAX, MOST_SET_WORDS = 1 << 26 };

typedef struct {
  const Predictor *predictor;
  BinnedModel *model;
  int64_t *splits;  // [input]
  uint64_t *keys;   // the thresholds, input by input, each followed by room to sort them
} Builder;

bool is_worth_binning(const Predictor *predictor, int64_t rows) {
  enum { FEWEST_ROWS = 512, INPUTS_PER_TREE = 4 };
  return rows >= FEWEST_ROWS && rows * predictor->tree_count >= predictor->node_count &&
         predictor->tree_count >= predictor->input_count / INPUTS_PER_TREE;
}

static bool is_split(const Predictor *predictor, int32_t node) {
  return predictor->nodes[node].left > node;
}

static void count_splits(const Builder *builder) {
  const Predictor *predictor = builder->predictor;
  for (int32_t node = 0; node < predictor->node_count; node++) {
    const PackedNode *split = &predictor->nodes[node];
    if (!is_split(predictor, node)) continue;
    builder->splits[split->input]++;
    if (!split->is_factor) continue;
    Feature *feature = &builder->model->features[split->input];
    feature->kind = FEATURE_PARTITION;
    feature->bins = (int32_t)max_i64(feature->bins, min_i64(split->test.set.size, MOST_BINS) + 1);
  }
}

// Until they are joined, a number's `bins` count its thresholds.
static bool list_thresholds(Job *job, Builder *builder) {
  const Predictor *predictor = builder->predictor;
  Feature *features = builder->model->features;
  int64_t room = 0;
  for (int32_t input = 0; input < predictor->input_count; input++) {
    features[input].cut_start = (int32_t)room;
    if (features[input].kind == FEATURE_NUMERIC) room += 2 * builder->splits[input];
  }
  RESERVE(job, builder->keys, room);
  for (int32_t node = 0; node < predictor->node_count; node++) {
    const PackedNode *split = &predictor->nodes[node];
    if (!is_split(predictor, node) || split->is_factor) continue;
    Feature *feature = &features[split->input];
    builder->keys[feature->cut_start + feature->bins++] = key_of(split->test.threshold);
  }
  return true;
}

static void sort_thresholds(void *context, int64_t input, int32_t thread) {
  (void)thread;
  const Builder *builder = context;
  Feature *feature = &builder->model->features[input];
  if (feature->kind != FEATURE_NUMERIC) return;
  uint64_t *keys = builder->keys + feature->cut_start;
  int32_t distinct = 0;
  sort_keys(keys, keys + feature->bins, feature->bins);
  for (int32_t i = 0; i < feature->bins; i++) {
    if (i == 0 || keys[i] != keys[distinct - 1]) keys[distinct++] = keys[i];
  }
  feature->bins = distinct;
}

static bool join_cuts(Job *job, const Builder *builder) {
  BinnedModel *model = builder->model;
  for (int32_t input = 0; input < builder->predictor->input_count; input++) {
    Feature *feature = &model->features[input];
    if (feature->kind == FEATURE_NUMERIC) {
      const uint64_t *keys = builder->keys + feature->cut_start;
      RESERVE(job, model->cuts, model->cut_count + feature->bins);
      feature->cut_start = (int32_t)model->cut_count;
      for (int32_t i = 0; i < feature->bins; i++)
        model->cuts[model->cut_count++] = number_of(keys[i]);
      feature->bins += 2;
    }
    model->most_bins = (int32_t)max_i64(model->most_bins, feature->bins);
    model->set_words += builder->splits[input] * level_set_words(feature);
  }
  return true;
}

static bool place_sets(Job *job, const Builder *builder) {
  const Predictor *predictor = builder->predictor;
  BinnedModel *model = builder->model;
  uint32_t start = (uint32_t)divide_up(model->most_bins, 32);
  model->set_words += start;
  RESERVE(job, model->set_starts, predictor->node_count);
  RESERVE(job, model->sets, model->set_words);
  CLEAR(model->sets, start);
  for (int32_t node = 0; node < predictor->node_count; node++) {
    const PackedNode *split = &predictor->nodes[node];
    model->set_starts[node] = split->is_factor ? start : 0;
    if (split->is_factor) start += (uint32_t)level_set_words(&model->features[split->input]);
  }
  return true;
}

static BinnedNode binned_node(const Predictor *predictor, const BinnedModel *model, int32_t index) {
  const PackedNode *node = &predictor->nodes[index];
  BinnedNode binned = {(uint32_t)max_i64(node->left, index) & INT32_MAX, 0, (uint16_t)node->input,
                       UINT16_MAX};
  if (node->is_factor) {
    const uint32_t *left = predictor->level_sets + node->test.set.start;
    uint32_t *right = model->sets + model->set_starts[index];
    for (int64_t word = 0; word < level_set_words(&model->features[node->input]); word++)
      right[word] = word * 32 < node->test.set.size ? ~left[word] : ~0U;
    right[0] &= ~((uint32_t)node->missing_left << MISSING_BIN);
  } else if (is_split(predictor, index)) {
    uint32_t first_right = 0;
    find_model_bins(model, (int32_t)node->input, &node->test.threshold, 1, &first_right);
    binned.shift = !node->missing_left;
    binned.last_left = (uint16_t)(first_right - 1 - binned.shift);
  }
  return binned;
}

static void bin_tree(void *context, int64_t index, int32_t thread) {
  (void)thread;
  const Builder *builder = context;
  const PackedTree *tree = &builder->predictor->trees[index];
  for (int32_t node = tree->root; node < tree->root + 2 * tree->leaves - 1; node++)
    builder->model->nodes[node] = binned_node(builder->predictor, builder->model, node);
}

bool binned_model_create(Job *job, const Predictor *predictor, BinnedModel *model) {
  *model = (BinnedModel){0};
  int32_t inputs = predictor->input_count;
  if (inputs == 0 || inputs > MOST_INPUTS) return true;
  Builder builder = {predictor, model, NULL, NULL};
  double cells = 10.0 * predictor->node_count;
  RESERVE(job, model->features, inputs);
  RESERVE(job, builder.splits, inputs);
  CLEAR(model->features, inputs);
  CLEAR(builder.splits, inputs);
  count_splits(&builder);
  TRY(list_thresholds(job, &builder) &&
      parallel_for_long(job, inputs, cells, sort_thresholds, &builder) && join_cuts(job, &builder));
  job_free(job, builder.keys);
  job_free(job, builder.splits);
  if (model->most_bins > MOST_BINS || model->set_words > MOST_SET_WORDS) return true;
  TRY(model->set_words == 0 || place_sets(job, &builder));
  RESERVE(job, model->nodes, predictor->node_count);
  return parallel_for_long(job, predictor->tree_count, cells, bin_tree, &builder);
}

void binned_model_free(Job *job, const BinnedModel *model) {
  job_free(job, model->nodes);
  job_free(job, model->set_starts);
  job_free(job, model->sets);
  job_free(job, model->features);
  job_free(job, model->cuts);
}
