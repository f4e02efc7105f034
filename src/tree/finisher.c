#include "finisher.h"

#include "../base/parallel.h"

// The `feature` of a node that stands for a subtree. Its `position` is the subtree's number.
enum { SUBTREE_ROOT = -2 };

static int32_t left_level_count(const TreeGrower *grower, const TreeNode *node) {
  int32_t words = level_set_words(&grower->training->binning.features[node->split.feature]);
  int32_t count = words > 0 ? -set_has(grower->level_sets + node->level_set, MISSING_BIN) : 0;
  for (int32_t w = 0; w < words; w++) {
    count += __builtin_popcount(grower->level_sets[node->level_set + w]);
  }
  return count;
}

// Breadth-first numbers do not depend on the order in which the nodes were grown. Returns how many
// nodes are listed.
static int32_t number_nodes(TreeFinisher *finisher, const TreeGrower *grower) {
  int32_t listed = 0, leaves = 0, trees = grower->batch->trees;
  for (int32_t i = 0; i < grower->subtree_count; i++) {
    finisher->subtree_of_node[grower->subtrees[i].node] = i;
  }
  for (int32_t tree = 0; tree < trees; tree++) {
    int64_t splits = 0, levels = 0;
    finisher->first_leaf[tree] = leaves;
    finisher->order[listed++] = tree;
    for (int32_t i = listed - 1; i < listed; i++) {
      int32_t id = finisher->order[i];
      const TreeNode *node = &grower->nodes[id];
      finisher->leaf_of_node[id] = node->is_split ? NONE : leaves++;
      if (node->is_subtree) {
        splits += grower->subtrees[finisher->subtree_of_node[id]].splits;
        levels += grower->subtrees[finisher->subtree_of_node[id]].levels;
      } else if (node->is_split) {
        splits++;
        levels += left_level_count(grower, node);
        finisher->order[listed++] = node->left;
        finisher->order[listed++] = node->left + 1;
      }
    }
    finisher->starts[tree + 1] = start_after(finisher->starts[tree], splits, levels);
  }
  finisher->first_leaf[trees] = leaves;
  // The rows below a leaf that was grown too far belong to it.
  for (int32_t id = trees; id < grower->node_count; id++) {
    int32_t above = finisher->leaf_of_node[grower->nodes[id].parent];
    if (above != NONE) finisher->leaf_of_node[id] = above;
  }
  return listed;
}

static void list_left_levels(const TreeGrower *grower, const TreeNode *node, int32_t *levels) {
  int32_t bins = grower->training->binning.features[node->split.feature].bins;
  for (int32_t level = 1; level < bins; level++) {
    if (set_has(grower->level_sets + node->level_set, (uint32_t)level)) *levels++ = level;
  }
}

// A leaf's sums start at `stride` times its entry of `places` or, without those, its node.
static bool write_grown_nodes(TreeFinisher *finisher, const int64_t *sums, const int32_t *places,
                              int64_t stride) {
  const TreeGrower *grower = finisher->grower;
  int64_t channels = grower->training->leaf_shape.channels;
  int64_t used = (int64_t)grower->batch->trees * GROWN_NODE_WORDS;
  for (int32_t i = 0; i < finisher->listed; i++) {
    int32_t id = finisher->order[i];
    const TreeNode *node = &grower->nodes[id];
    int64_t at =
        node->depth == 0 ? (int64_t)id * GROWN_NODE_WORDS : finisher->arena_word_of_node[id];
    int32_t levels = node->is_split ? left_level_count(grower, node) : 0;
    int64_t words = node->is_split ? split_words(levels) : channels;
    if (used + words > INT32_MAX) {
      return job_fail(grower->job, "The trees are too large. Lower `tree_depth`.");
    }
    RESERVE(grower->job, finisher->arena, used + words);
    GrownNode record = {LEAF, 0, (int32_t)(used - at), node->split.missing == MISSING_LEFT};
    if (node->is_subtree) {
      record.feature = SUBTREE_ROOT;
      record.position = finisher->subtree_of_node[id];
    } else if (node->is_split) {
      record.feature = node->split.feature;
      bool is_factor = grower->training->binning.features[record.feature].kind != FEATURE_NUMERIC;
      record.position = is_factor ? levels : node->split.position;
      if (is_factor) list_left_levels(grower, node, levels_after(finisher->arena + used));
      finisher->arena_word_of_node[node->left] = used;
      finisher->arena_word_of_node[node->left + 1] = used + GROWN_NODE_WORDS;
    } else {
      // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a leaf has sums
      COPY(finisher->arena + used, sums + (places ? places[id] : id) * stride, channels);
    }
    *grown_node_at(finisher->arena + at) = record;
    used += words;
  }
  return true;
}

static void write_splits(const TreeFinisher *finisher, int64_t tree, const GrownNode **nodes) {
  enum { PREFETCH_AHEAD = 16 };
  const TreeGrower *grower = finisher->grower;
  const Binning *binning = &grower->training->binning;
  const Ensemble *ensemble = finisher->ensemble;
  TreeStart at = finisher->starts[tree];
  nodes[0] = grown_node_at(finisher->arena + tree * GROWN_NODE_WORDS);
  for (int64_t i = 0, listed = 1; i < listed; i++) {
    if (i + PREFETCH_AHEAD < listed) __builtin_prefetch(nodes[i + PREFETCH_AHEAD]);
    if (nodes[i]->feature == SUBTREE_ROOT) {
      nodes[i] = grown_node_at(grower->arena + grower->subtrees[nodes[i]->position].root);
    }
    const GrownNode *record = nodes[i];
    ensemble->variable[at.node + i] = record->feature;
    if (record->feature == LEAF) continue;
    nodes[listed++] = grown_children(record);
    nodes[listed++] = grown_children(record) + 1;
    bool is_factor = binning->features[record->feature].kind != FEATURE_NUMERIC;
    ensemble->threshold[at.split] =
        is_factor ? 0 : binning_threshold(binning, record->feature, record->position);
    ensemble->missing_left[at.split] = (uint8_t)record->missing_left;
    ensemble->level_count[at.split++] = is_factor ? record->position : NONE;
    if (!is_factor) continue;
    COPY(ensemble->levels + at.level, grown_levels(record), record->position);
    at.level += record->position;
  }
}

static void write_tree(void *context, int64_t tree, int32_t thread) {
  const TreeFinisher *finisher = context;
  const Batch *batch = finisher->grower->batch;
  const Ensemble *ensemble = finisher->ensemble;
  TreeStart start = finisher->starts[tree];
  LeafFit fit = finisher->fits[thread];
  TreeShape shape = fit.training->leaf_shape;
  fit.channels = batch->leaf_channels + tree * shape.channels;
  fit.count = (int32_t)(finisher->starts[tree + 1].node - start.node);
  fit.gain = keeps_gains(fit.training) ? ensemble->gain + start.split : NULL;
  fit.cover = ensemble->cover + start.leaf;
  fit.value = ensemble->value + start.leaf * shape.outputs;
  ensemble->tree_size[ensemble->tree_size_length - batch->trees + tree] = fit.count;
  ensemble->tree_output[ensemble->tree_size_length - batch->trees + tree] = batch->outputs[tree];
  write_splits(finisher, tree, fit.nodes);
  fit_leaves(&fit);
}

static bool extend_ensemble(Job *job, const Training *training, int32_t trees, TreeStart end,
                            Ensemble *ensemble) {
  if (end.node > INT32_MAX) {
    return job_fail(job, "The model has too many nodes. Lower `trees` or `tree_depth`.");
  }
  RESIZE_ARRAY(job, ensemble, tree_size, ensemble->tree_size_length + trees);
  RESIZE_ARRAY(job, ensemble, tree_output, ensemble->tree_size_length);
  RESIZE_ARRAY(job, ensemble, variable, end.node);
  RESIZE_ARRAY(job, ensemble, threshold, end.split);
  RESIZE_ARRAY(job, ensemble, missing_left, end.split);
  RESIZE_ARRAY(job, ensemble, level_count, end.split);
  RESIZE_ARRAY(job, ensemble, gain, keeps_gains(training) ? end.split : 0);
  RESIZE_ARRAY(job, ensemble, levels, end.level);
  RESIZE_ARRAY(job, ensemble, cover, end.leaf);
  RESIZE_ARRAY(job, ensemble, value, end.leaf * training->leaf_shape.outputs);
  return true;
}

static bool reserve_fit(Job *job, int64_t nodes, LeafFit *fit) {
  TreeShape shape = fit->training->leaf_shape;
  RESERVE(job, fit->nodes, nodes);  // NOLINT(bugprone-sizeof-expression): they are pointers
  if (!keeps_gains(fit->training)) return true;
  RESERVE(job, fit->sums, nodes * shape.channels);
  RESERVE(job, fit->weights, nodes * shape.outputs);
  RESERVE(job, fit->bounds, nodes * shape.outputs);
  RESERVE(job, fit->scores, nodes);
  return true;
}

static bool write_trees(TreeFinisher *finisher) {
  const TreeGrower *grower = finisher->grower;
  Job *job = grower->job;
  int32_t trees = grower->batch->trees;
  const TreeStart *starts = finisher->starts;
  TRY(extend_ensemble(job, grower->training, trees, starts[trees], finisher->ensemble));
  if (!finisher->fits) {
    RESERVE(job, finisher->fits, job->threads);
    for (int32_t thread = 0; thread < job->threads; thread++) {
      finisher->fits[thread] = (LeafFit){.training = grower->training, .rule = &finisher->rule};
    }
  }
  int64_t largest = 0, outputs = grower->training->leaf_shape.outputs;
  for (int32_t t = 0; t < trees; t++)
    largest = max_i64(largest, starts[t + 1].node - starts[t].node);
  for (int32_t thread = 0; thread < (trees > 1 ? job->threads : 1); thread++) {
    TRY(reserve_fit(job, largest, &finisher->fits[thread]));
  }
  parallel_for(job, trees, (double)((starts[trees].node - starts[0].node) * (outputs + 8)),
               write_tree, finisher);
  for (int64_t i = starts[0].leaf * outputs; i < finisher->ensemble->value_length; i++) {
    if (isfinite(finisher->ensemble->value[i])) continue;
    return job_fail(job, "A leaf's value overflowed. Rescale the outcome, or set `max_step`.");
  }
  return true;
}

static bool list_nodes(TreeFinisher *finisher, const TreeGrower *grower) {
  Job *job = grower->job;
  const Ensemble *ensemble = finisher->ensemble;
  int64_t nodes = grower->node_count, trees = grower->batch->trees;
  finisher->grower = grower;
  RESERVE(job, finisher->order, nodes);
  RESERVE(job, finisher->leaf_of_node, nodes);
  RESERVE(job, finisher->subtree_of_node, nodes);
  RESERVE(job, finisher->arena_word_of_node, nodes);
  RESERVE(job, finisher->first_leaf, trees + 1);
  RESERVE(job, finisher->starts, trees + 1);
  finisher->starts[0] = (TreeStart){ensemble->variable_length, ensemble->threshold_length,
                                    ensemble->cover_length, ensemble->levels_length};
  finisher->listed = number_nodes(finisher, grower);
  return true;
}

bool finish_trees(TreeFinisher *finisher, const TreeGrower *grower) {
  TRY(list_nodes(finisher, grower));
  int64_t channels = grower->training->leaf_shape.channels;
  int32_t leaf_count = finisher->first_leaf[grower->batch->trees];
  Leaves leaves = {grower->node_count, finisher->leaf_of_node, finisher->first_leaf};
  int64_t *leaf_sums = NULL;
  // Subtrees bring their own sums.
  if (grower->subtree_count < leaf_count) {
    TRY(grower->backend->sum_leaves(grower->engine, &leaves, &leaf_sums));
    TRY(cluster_sum(grower->job, leaf_sums, leaf_count * channels));
  }
  return write_grown_nodes(finisher, leaf_sums, finisher->leaf_of_node, channels) &&
         write_trees(finisher);
}

bool finish_summed_trees(TreeFinisher *finisher, const TreeGrower *grower, const int64_t *sums,
                         int64_t stride) {
  return list_nodes(finisher, grower) && write_grown_nodes(finisher, sums, NULL, stride) &&
         write_trees(finisher);
}
