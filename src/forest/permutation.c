#include "../base/parallel.h"
#include "out_of_bag.h"

typedef struct {
  const Forest *forest;
  const Predictor *predictor;
  double unit;
  double scale;
  int32_t first_tree;
  int64_t *increases;  // [current tree][input], then the weight of its rows
  int32_t *tried;      // [current tree][input] the last row for which it was shuffled, from 1
} PermutationWork;

static inline double input_value(const PermutationWork *work, uint32_t input, int64_t row) {
  return table_value(&work->forest->training.sets[TRAINING_SET].table,
                     work->predictor->inputs[input], row);
}

static inline bool is_leaf(const Predictor *predictor, int32_t node) {
  return predictor->nodes[node].left < node;
}

// The squared error of the leaf that a row reaches from `node`, with `value` for one input.
static double error_below(const PermutationWork *work, int32_t node, int64_t row, int64_t input,
                          double value) {
  const Predictor *predictor = work->predictor;
  const Training *training = &work->forest->training;
  while (!is_leaf(predictor, node)) {
    const PackedNode *at = &predictor->nodes[node];
    node = next_node(at, predictor->level_sets,
                     at->input == input ? value : input_value(work, at->input, row));
  }
  double error = 0;
  for (int32_t k = 0; k < predictor->width; k++) {
    double label = output_label(&training->sets[TRAINING_SET], &training->objective, row, k);
    double miss = label * work->unit - leaf_values(predictor, node)[k] * work->unit;
    error += unless_masked(label, miss * miss);
  }
  return error;
}

// Only the inputs on a row's path matter, each from the first node where the donor's value would
// turn the other way.
static void shuffle_row(const PermutationWork *work, int32_t root, int64_t row, int64_t donor,
                        int64_t *increases, int32_t *tried) {
  const Predictor *predictor = work->predictor;
  double weight = row_weight(&work->forest->training.sets[TRAINING_SET], row);
  double error = error_below(work, root, row, NONE, 0);
  for (int32_t node = root; !is_leaf(predictor, node);) {
    const PackedNode *at = &predictor->nodes[node];
    node = next_node(at, predictor->level_sets, input_value(work, at->input, row));
    if (tried[at->input] == row + 1) continue;
    double value = input_value(work, at->input, donor);
    int32_t other = next_node(at, predictor->level_sets, value);
    if (other == node) continue;
    tried[at->input] = (int32_t)row + 1;
    double increase = error_below(work, other, row, at->input, value) - error;
    increases[at->input] += to_fine(weight * increase, work->scale, false);
  }
  increases[predictor->input_count] += to_fine(weight, work->scale, true);
}

static void shuffle_tree(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const PermutationWork *work = context;
  const Forest *forest = work->forest;
  int32_t index = work->first_tree + (int32_t)task;
  const PackedTree *tree = &work->predictor->trees[index];
  int64_t rows = forest->training.sets[TRAINING_SET].table.rows,
          width = work->predictor->input_count + 1LL;
  CLEAR(work->increases + task * width, width);
  CLEAR(work->tried + task * width, width);
  Shuffle shuffle = shuffle_of(rows);
  uint64_t key = tree_key(forest->settings.seed, FOR_SHUFFLE, 0, index);
  for (int64_t row = 0; row < rows; row++) {
    if (is_in_bag(&forest->forest_training.bag, tree->row_key, row)) continue;
    // Following a permutation of all rows to the next one out of the bag permutes those.
    uint32_t donor = (uint32_t)row;
    do {
      donor = shuffled(&shuffle, key, donor);
    } while (is_in_bag(&forest->forest_training.bag, tree->row_key, donor));
    shuffle_row(work, tree->root, row, donor, work->increases + task * width,
                work->tried + task * width);
  }
}

bool permutation_importance(const Forest *forest, const Predictor *predictor, double *importance) {
  Job *job = forest->job;
  PermutationWork work = {forest,
                          predictor,
                          forest_label_unit(forest),
                          forest_weight_scale(forest, predictor->width),
                          0,
                          NULL,
                          NULL};
  int64_t at_once = 4LL * job->threads, inputs = predictor->input_count, scored_trees = 0;
  double rows = (double)forest->training.sets[TRAINING_SET].table.rows;
  RESERVE(job, work.increases, at_once * (inputs + 1));
  RESERVE(job, work.tried, at_once * (inputs + 1));
  CLEAR(importance, forest->training.binning.count);
  for (; work.first_tree < predictor->tree_count; work.first_tree += (int32_t)at_once) {
    int64_t trees = min_i64(at_once, predictor->tree_count - work.first_tree);
    TRY(parallel_for_long(job, trees, 200 * rows * (double)trees, shuffle_tree, &work));
    for (int64_t t = 0; t < trees; t++) {
      const int64_t *increases = work.increases + t * (inputs + 1);
      scored_trees += increases[inputs] > 0;
      for (int64_t i = 0; i < inputs && increases[inputs] > 0; i++) {
        importance[predictor->inputs[i]] += (double)increases[i] / (double)increases[inputs];
      }
    }
  }
  for (int32_t j = 0; j < forest->training.binning.count; j++) {
    importance[j] = scored_trees > 0 ? importance[j] / (double)scored_trees / work.unit / work.unit
                                     : (double)NAN;
  }
  return true;
}
