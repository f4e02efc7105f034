#include "predictor.h"

#include "../base/parallel.h"

typedef struct {
  TreeStart start;
  int64_t level_word;
  const char *fault;  // the part that packing found damaged
} TreePlan;

typedef struct {
  Job *job;
  const EnsembleView *model;
  const int32_t *levels;
  int32_t columns;
  Predictor *predictor;
  int32_t *input_of_column;
  TreePlan *plans;
} Packer;

bool model_requires(Job *job, bool holds, const char *part) {
  return holds || job_fail(job, "The model is damaged: its `%s` is not valid.", part);
}

// An empty array is null, to which C lets not even 0 be added.
static const int32_t *levels_from(const EnsembleView *model, int64_t start) {
  return start > 0 ? model->levels + start : model->levels;
}

static int32_t highest_level(const int32_t *listed, int32_t count) {
  return count > 0 ? listed[count - 1] : 0;
}

// Finds where the tree after this one starts.
static bool find_tree_end(Packer *packer, int32_t tree) {
  const EnsembleView *model = packer->model;
  Predictor *predictor = packer->predictor;
  TreePlan plan = packer->plans[tree];
  int32_t size = model->tree_size[tree], output = model->tree_output[tree];
  TRY(model_requires(packer->job,
                     size > 0 && size % 2 == 1 && size <= model->variable_length - plan.start.node,
                     "tree_size"));
  TRY(model_requires(packer->job, output >= 0 && output <= predictor->outputs - predictor->width,
                     "tree_output"));
  TreeStart end = start_after(plan.start, size / 2, 0);
  TRY(model_requires(packer->job, end.split <= model->threshold_length, "threshold"));
  TRY(model_requires(packer->job, end.leaf * predictor->width <= model->value_length, "value"));
  for (int64_t split = plan.start.split; split < end.split; split++) {
    int32_t count = model->level_count[split];
    if (count < 0) continue;
    TRY(model_requires(packer->job, count <= model->levels_length - end.level, "level_count"));
    int32_t highest = highest_level(levels_from(model, end.level), count);
    TRY(model_requires(packer->job, highest >= 0, "levels"));
    plan.level_word += highest / 32 + 1;
    end.level += count;
  }
  packer->plans[tree + 1] = (TreePlan){end, plan.level_word, NULL};
  return true;
}

static bool find_term_starts(const Packer *packer, int64_t leaves) {
  const EnsembleView *model = packer->model;
  int32_t *starts = NULL;
  int64_t count = 0;
  RESERVE(packer->job, starts, leaves + 1);
  for (int64_t leaf = 0; leaf < leaves; count += model->term_count[leaf++]) {
    TRY(model_requires(packer->job, model->term_count[leaf] <= MOST_TERMS, "term_count"));
    starts[leaf] = (int32_t)count;
  }
  TRY(model_requires(packer->job, count <= model->term_variable_length, "term_count"));
  packer->predictor->term_count = starts[leaves] = (int32_t)count;
  packer->predictor->linear = (LeafTerms){starts, NULL, model->slope};
  return true;
}

static bool pack_terms(const Packer *packer) {
  const EnsembleView *model = packer->model;
  LinearTerm *terms = NULL;
  RESERVE(packer->job, terms, packer->predictor->term_count);
  for (int32_t t = 0; t < packer->predictor->term_count; t++) {
    terms[t] = (LinearTerm){packer->input_of_column[model->term_variable[t]], model->term_fill[t],
                            model->term_centre[t]};
  }
  packer->predictor->linear.terms = terms;
  return true;
}

static bool list_inputs(Packer *packer) {
  Predictor *predictor = packer->predictor;
  // A leaf's -1 marks a spare entry.
  uint32_t columns = (uint32_t)packer->columns, highest = 0;
  CLEAR(packer->input_of_column, columns + 1LL);
  for (int32_t node = 0; node < predictor->node_count; node++) {
    uint32_t entry = (uint32_t)packer->model->variable[node] + 1;
    highest = entry > highest ? entry : highest;
    packer->input_of_column[entry <= columns ? entry : 0] = 1;
  }
  TRY(model_requires(packer->job, highest <= columns, "variable"));
  for (int32_t t = 0; t < predictor->term_count; t++) {
    uint32_t column = (uint32_t)packer->model->term_variable[t];
    TRY(model_requires(packer->job, column < columns && packer->input_of_column[column + 1],
                       "term_variable"));
  }
  for (int32_t column = 0; column < packer->columns; column++) {
    bool is_read = packer->input_of_column[column + 1] != 0;
    packer->input_of_column[column] = predictor->input_count;
    if (is_read) predictor->inputs[predictor->input_count++] = column;
  }
  return true;
}

// These return the damaged part, or null.
static const char *pack_levels(const Packer *packer, TreePlan *at, int32_t count, int32_t levels,
                               PackedNode *node) {
  const int32_t *listed = levels_from(packer->model, at->start.level);
  uint32_t *set = packer->predictor->level_sets + at->level_word;
  int32_t highest = highest_level(listed, count);
  if (highest > levels) return "levels";
  CLEAR(set, highest / 32 + 1);
  for (int32_t i = 0; i < count; i++) {
    if (listed[i] <= (i > 0 ? listed[i - 1] : 0) || listed[i] > highest) return "levels";
    set_add(set, (uint32_t)listed[i]);
  }
  node->is_factor = true;
  node->test.set.start = (uint32_t)at->level_word;
  node->test.set.size = (uint32_t)highest + 1;
  at->start.level += count;
  at->level_word += highest / 32 + 1;
  return NULL;
}

static const char *pack_split(const Packer *packer, TreePlan *at, int32_t column, int32_t left,
                              PackedNode *node) {
  const EnsembleView *model = packer->model;
  int64_t split = at->start.split++;
  int32_t count = model->level_count[split];
  if ((packer->levels[column] > 0) != (count >= 0)) return "level_count";
  *node = (PackedNode){.test.threshold = model->threshold[split],
                       .left = left,
                       .input = (uint32_t)packer->input_of_column[column] & INPUT_MASK,
                       .missing_left = model->missing_left[split] != 0};
  if (count >= 0) return pack_levels(packer, at, count, packer->levels[column], node);
  return isnan(node->test.threshold) ? "threshold" : NULL;
}

static const char *pack_nodes(const Packer *packer, int64_t index, PackedTree *tree) {
  TreePlan at = packer->plans[index];
  int32_t size = packer->model->tree_size[index];
  for (int32_t i = 0, reached = 1, level_end = 1; i < size; i++) {
    if (i == reached) return "tree_size";
    if (i == level_end) {
      tree->depth++;
      level_end = reached;
    }
    int32_t node = tree->root + i, column = packer->model->variable[node];
    if (column == -1) {
      packer->predictor->nodes[node] = packed_leaf(node, (int32_t)at.start.leaf++);
      continue;
    }
    if (reached == size) return "tree_size";
    const char *fault =
        pack_split(packer, &at, column, tree->root + reached, &packer->predictor->nodes[node]);
    if (fault) return fault;
    reached += 2;
  }
  return NULL;
}

static void pack_tree(void *context, int64_t index, int32_t thread) {
  (void)thread;
  const Packer *packer = context;
  TreePlan *plan = &packer->plans[index];
  PackedTree tree = {.root = (int32_t)plan->start.node,
                     .output = packer->model->tree_output[index],
                     .first_leaf = (int32_t)plan->start.leaf,
                     .leaves = packer->model->tree_size[index] / 2 + 1};
  plan->fault = pack_nodes(packer, index, &tree);
  packer->predictor->trees[index] = tree;
}

bool model_check_lengths(Job *job, const EnsembleView *model, const Predictor *predictor) {
  int64_t splits = model->threshold_length, terms = model->term_variable_length;
  return model_requires(job,
                        (!is_linear(model) ||
                         model->term_count_length * predictor->width == model->value_length) &&
                            terms <= INT32_MAX && model->term_fill_length == terms &&
                            model->term_centre_length == terms &&
                            model->slope_length == terms * predictor->width,
                        "number of terms") &&
         model_requires(job, predictor->width >= 1 && predictor->width <= predictor->outputs,
                        "width") &&
         model_requires(job,
                        predictor->tree_count >= 0 &&
                            predictor->tree_count <= model->tree_size_length &&
                            model->tree_output_length == model->tree_size_length,
                        "tree_size") &&
         model_requires(job,
                        model->variable_length <= INT32_MAX &&
                            model->missing_left_length == splits &&
                            model->level_count_length == splits,
                        "number of nodes");
}

bool predictor_pack(Job *job, const EnsembleView *model, const int32_t *levels, int32_t columns,
                    Predictor *predictor) {
  Packer packer = {job, model, levels, columns, predictor, NULL, NULL};
  int32_t trees = predictor->tree_count;
  TRY(model_check_lengths(job, model, predictor));
  RESERVE(job, packer.plans, trees + 1LL);
  CLEAR(packer.plans, 1);
  for (int32_t tree = 0; tree < trees; tree++) TRY(find_tree_end(&packer, tree));
  predictor->node_count = (int32_t)packer.plans[trees].start.node;
  predictor->level_words = packer.plans[trees].level_word;
  predictor->values = model->value;
  predictor->value_count = packer.plans[trees].start.leaf * predictor->width;
  if (predictor->level_words > UINT32_MAX) {
    return job_fail(job, "The model has too many splits of very wide factors.");
  }
  RESERVE(job, predictor->trees, trees);
  RESERVE(job, predictor->nodes, predictor->node_count);
  RESERVE(job, predictor->level_sets, predictor->level_words);
  RESERVE(job, predictor->inputs, columns);
  RESERVE(job, packer.input_of_column, columns + 1LL);
  TRY(!is_linear(model) || find_term_starts(&packer, packer.plans[trees].start.leaf));
  TRY(list_inputs(&packer) && (!is_linear(model) || pack_terms(&packer)));
  TRY(parallel_for_long(job, trees, predictor->node_count / 2.0, pack_tree, &packer));
  for (int32_t tree = 0; tree < trees; tree++) {
    TRY(model_requires(job, !packer.plans[tree].fault, packer.plans[tree].fault));
  }
  return true;
}
