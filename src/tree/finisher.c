#include "finisher.h"

#include "../base/parallel.h"

// A twig that stands for the root of a subtree, whose number is its position.
enum { GRAFT = -2 };

static int32_t left_level_count(const Grower *grower, const GrowNode *node) {
  int32_t words = level_set_words(&grower->training->binning.features[node->split.feature]);
  int32_t count = words > 0 ? -set_has(grower->level_sets + node->level_set, MISSING_BIN) : 0;
  for (int32_t w = 0; w < words; w++) {
    count += __builtin_popcount(grower->level_sets[node->level_set + w]);
  }
  return count;
}

// Breadth-first numbers do not depend on the order in which the nodes were grown. Returns how many
// nodes are listed.
static int32_t number_nodes(Harvester *harvester, const Grower *grower) {
  int32_t listed = 0, leaves = 0, trees = grower->batch->trees;
  for (int32_t i = 0; i < grower->subtree_count; i++) {
    harvester->subtree_of_node[grower->subtrees[i].node] = i;
  }
  for (int32_t tree = 0; tree < trees; tree++) {
    int64_t splits = 0, levels = 0;
    harvester->first_leaf[tree] = leaves;
    harvester->order[listed++] = tree;
    for (int32_t i = listed - 1; i < listed; i++) {
      int32_t id = harvester->order[i];
      const GrowNode *node = &grower->nodes[id];
      harvester->leaf_of_node[id] = node->is_split ? NONE : leaves++;
      if (node->is_left_over) {
        splits += grower->subtrees[harvester->subtree_of_node[id]].splits;
        levels += grower->subtrees[harvester->subtree_of_node[id]].levels;
      } else if (node->is_split) {
        splits++;
        levels += left_level_count(grower, node);
        harvester->order[listed++] = node->left;
        harvester->order[listed++] = node->left + 1;
      }
    }
    harvester->starts[tree + 1] = start_after(harvester->starts[tree], splits, levels);
  }
  harvester->first_leaf[trees] = leaves;
  // The rows below a leaf that was grown too far belong to it.
  for (int32_t id = trees; id < grower->node_count; id++) {
    int32_t above = harvester->leaf_of_node[grower->nodes[id].parent];
    if (above != NONE) harvester->leaf_of_node[id] = above;
  }
  return listed;
}

static void list_left_levels(const Grower *grower, const GrowNode *node, int32_t *levels) {
  int32_t bins = grower->training->binning.features[node->split.feature].bins;
  for (int32_t level = 1; level < bins; level++) {
    if (set_has(grower->level_sets + node->level_set, (uint32_t)level)) *levels++ = level;
  }
}

static bool write_twigs(Harvester *harvester, int32_t listed, const int64_t *leaf_sums) {
  const Grower *grower = harvester->grower;
  int64_t channels = grower->training->leaf_shape.channels;
  int64_t used = (int64_t)grower->batch->trees * TWIG_WORDS;
  for (int32_t i = 0; i < listed; i++) {
    int32_t id = harvester->order[i];
    const GrowNode *node = &grower->nodes[id];
    int64_t at = node->depth == 0 ? (int64_t)id * TWIG_WORDS : harvester->twig_of_node[id];
    int32_t levels = node->is_split ? left_level_count(grower, node) : 0;
    int64_t words = node->is_split ? split_words(levels) : channels;
    if (used + words > INT32_MAX) {
      return job_fail(grower->job, "The trees are too large. Lower `tree_depth`.");
    }
    RESERVE(grower->job, harvester->arena, used + words);
    Twig twig = {LEAF, 0, (int32_t)(used - at), node->split.missing == MISSING_LEFT};
    if (node->is_left_over) {
      twig.feature = GRAFT;
      twig.position = harvester->subtree_of_node[id];
    } else if (node->is_split) {
      twig.feature = node->split.feature;
      bool is_factor = grower->training->binning.features[twig.feature].kind != FEATURE_NUMERIC;
      twig.position = is_factor ? levels : node->split.position;
      if (is_factor) list_left_levels(grower, node, levels_after(harvester->arena + used));
      harvester->twig_of_node[node->left] = used;
      harvester->twig_of_node[node->left + 1] = used + TWIG_WORDS;
    } else {
      // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a leaf has sums
      COPY(harvester->arena + used, leaf_sums + harvester->leaf_of_node[id] * channels, channels);
    }
    *twig_at(harvester->arena + at) = twig;
    used += words;
  }
  return true;
}

static void write_splits(const Harvester *harvester, int64_t tree, const Twig **nodes) {
  enum { PREFETCH_AHEAD = 16 };
  const Grower *grower = harvester->grower;
  const Binning *binning = &grower->training->binning;
  const Ensemble *ensemble = harvester->ensemble;
  TreeStart at = harvester->starts[tree];
  nodes[0] = twig_at(harvester->arena + tree * TWIG_WORDS);
  for (int64_t i = 0, listed = 1; i < listed; i++) {
    if (i + PREFETCH_AHEAD < listed) __builtin_prefetch(nodes[i + PREFETCH_AHEAD]);
    if (nodes[i]->feature == GRAFT) {
      nodes[i] = twig_at(grower->arena + grower->subtrees[nodes[i]->position].root);
    }
    const Twig *twig = nodes[i];
    ensemble->variable[at.node + i] = twig->feature;
    if (twig->feature == LEAF) continue;
    nodes[listed++] = twig_children(twig);
    nodes[listed++] = twig_children(twig) + 1;
    bool is_factor = binning->features[twig->feature].kind != FEATURE_NUMERIC;
    ensemble->threshold[at.split] =
        is_factor ? 0 : binning_threshold(binning, twig->feature, twig->position);
    ensemble->missing_left[at.split] = (uint8_t)twig->missing_left;
    ensemble->level_count[at.split++] = is_factor ? twig->position : NONE;
    if (!is_factor) continue;
    COPY(ensemble->levels + at.level, twig_levels(twig), twig->position);
    at.level += twig->position;
  }
}

static void write_tree(void *context, int64_t tree, int32_t thread) {
  const Harvester *harvester = context;
  const Batch *batch = harvester->grower->batch;
  const Ensemble *ensemble = harvester->ensemble;
  TreeStart start = harvester->starts[tree];
  LeafFit fit = harvester->fits[thread];
  TreeShape shape = fit.training->leaf_shape;
  fit.channels = batch->leaf_channels + tree * shape.channels;
  fit.count = (int32_t)(harvester->starts[tree + 1].node - start.node);
  fit.gain = keeps_gains(fit.training) ? ensemble->gain + start.split : NULL;
  fit.cover = ensemble->cover + start.leaf;
  fit.value = ensemble->value + start.leaf * shape.outputs;
  ensemble->tree_size[ensemble->tree_size_length - batch->trees + tree] = fit.count;
  ensemble->tree_output[ensemble->tree_size_length - batch->trees + tree] = batch->outputs[tree];
  write_splits(harvester, tree, fit.nodes);
  fit_leaves(&fit);
}

#define RESIZE(job, ensemble, name, length) \
  RESERVE(job, (ensemble)->name, (ensemble)->name##_length = (length))

static bool extend_ensemble(Job *job, const Training *training, int32_t trees, TreeStart end,
                            Ensemble *ensemble) {
  if (end.node > INT32_MAX) {
    return job_fail(job, "The model has too many nodes. Lower `trees` or `tree_depth`.");
  }
  RESIZE(job, ensemble, tree_size, ensemble->tree_size_length + trees);
  RESIZE(job, ensemble, tree_output, ensemble->tree_size_length);
  RESIZE(job, ensemble, variable, end.node);
  RESIZE(job, ensemble, threshold, end.split);
  RESIZE(job, ensemble, missing_left, end.split);
  RESIZE(job, ensemble, level_count, end.split);
  RESIZE(job, ensemble, gain, keeps_gains(training) ? end.split : 0);
  RESIZE(job, ensemble, levels, end.level);
  RESIZE(job, ensemble, cover, end.leaf);
  RESIZE(job, ensemble, value, end.leaf * training->leaf_shape.outputs);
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

static bool write_trees(Harvester *harvester) {
  const Grower *grower = harvester->grower;
  Job *job = grower->job;
  int32_t trees = grower->batch->trees;
  const TreeStart *starts = harvester->starts;
  TRY(extend_ensemble(job, grower->training, trees, starts[trees], harvester->ensemble));
  if (!harvester->fits) {
    RESERVE(job, harvester->fits, job->threads);
    for (int32_t thread = 0; thread < job->threads; thread++) {
      harvester->fits[thread] = (LeafFit){.training = grower->training, .rule = &harvester->rule};
    }
  }
  int64_t largest = 0, outputs = grower->training->leaf_shape.outputs;
  for (int32_t t = 0; t < trees; t++)
    largest = max_i64(largest, starts[t + 1].node - starts[t].node);
  for (int32_t thread = 0; thread < (trees > 1 ? job->threads : 1); thread++) {
    TRY(reserve_fit(job, largest, &harvester->fits[thread]));
  }
  parallel_for(job, trees, (double)((starts[trees].node - starts[0].node) * (outputs + 8)),
               write_tree, harvester);
  for (int64_t i = starts[0].leaf * outputs; i < harvester->ensemble->value_length; i++) {
    if (isfinite(harvester->ensemble->value[i])) continue;
    return job_fail(job, "A leaf's value overflowed. Rescale the outcome, or set `max_step`.");
  }
  return true;
}

bool harvest_trees(Harvester *harvester, const Grower *grower) {
  Job *job = grower->job;
  const Ensemble *ensemble = harvester->ensemble;
  int64_t nodes = grower->node_count, trees = grower->batch->trees;
  harvester->grower = grower;
  RESERVE(job, harvester->order, nodes);
  RESERVE(job, harvester->leaf_of_node, nodes);
  RESERVE(job, harvester->subtree_of_node, nodes);
  RESERVE(job, harvester->twig_of_node, nodes);
  RESERVE(job, harvester->first_leaf, trees + 1);
  RESERVE(job, harvester->starts, trees + 1);
  harvester->starts[0] = (TreeStart){ensemble->variable_length, ensemble->threshold_length,
                                     ensemble->cover_length, ensemble->levels_length};
  int32_t listed = number_nodes(harvester, grower);
  Leaves leaves = {grower->node_count, harvester->leaf_of_node, harvester->first_leaf};
  int64_t *leaf_sums = NULL;
  // Subtrees bring their own sums.
  if (grower->subtree_count < harvester->first_leaf[trees]) {
    TRY(grower->backend->sum_leaves(grower->engine, &leaves, &leaf_sums));
    TRY(cluster_sum(job, leaf_sums,
                    (int64_t)harvester->first_leaf[trees] * grower->training->leaf_shape.channels));
  }
  return write_twigs(harvester, listed, leaf_sums) && write_trees(harvester);
}
