#include "harvest.h"

#include "../maths/route.h"

#define APPEND(job, ensemble, name, item)                          \
  do {                                                             \
    RESERVE(job, (ensemble)->name, (ensemble)->name##_length + 1); \
    (ensemble)->name[(ensemble)->name##_length++] = (item);        \
  } while (0)

// Breadth-first numbers do not depend on the order in which the nodes were grown.
static bool number_nodes(Harvester *harvester, const Grower *grower) {
  const Batch *batch = grower->batch;
  int32_t listed = 0, leaves = 0;
  for (int32_t tree = 0; tree < batch->trees; tree++) {
    int32_t root = listed;
    harvester->tree_start[tree] = leaves;
    harvester->order[listed++] = tree;
    for (int32_t i = root; i < listed; i++) {
      int32_t id = harvester->order[i], left = grower->nodes[id].left;
      harvester->leaf_of_node[id] = left == NONE ? leaves++ : NONE;
      if (left == NONE) continue;
      harvester->order[listed++] = left;
      harvester->order[listed++] = left + 1;
    }
    APPEND(grower->job, harvester->ensemble, tree_size, listed - root);
    APPEND(grower->job, harvester->ensemble, tree_output, batch->first_output + tree);
  }
  harvester->tree_start[batch->trees] = leaves;
  return true;
}

typedef struct {
  double g;
  double h;
} Sums;

static Sums sums_of(const Harvester *harvester, const Grower *grower, int32_t id, int32_t output) {
  TreeShape shape = grower->training->shape;
  const Channel *channel =
      grower->batch->channels + (int64_t)grower->nodes[id].tree * shape.channels;
  const int64_t *sums = harvester->sums + (int64_t)id * shape.channels;
  int32_t hessian = hessian_channel(shape, output);
  return (Sums){(double)sums[output] / channel[output].fine_scale,
                (double)sums[hessian] / channel[hessian].fine_scale};
}

// Children have higher numbers than their parent, so one backward pass fills every node.
static void sum_nodes(Harvester *harvester, const Grower *grower, const int64_t *leaf_sums) {
  TreeShape shape = grower->training->shape;
  int64_t channels = shape.channels;
  for (int32_t id = grower->node_count - 1; id >= 0; id--) {
    int64_t *sums = harvester->sums + id * channels;
    int32_t left = grower->nodes[id].left;
    for (int32_t c = 0; c < channels; c++) {
      sums[c] = left == NONE ? leaf_sums[harvester->leaf_of_node[id] * channels + c]
                             : harvester->sums[left * channels + c] +
                                   harvester->sums[(left + 1) * channels + c];
    }
    harvester->scores[id] = 0;
    for (int32_t k = 0; k < shape.outputs; k++) {
      Sums node = sums_of(harvester, grower, id, k);
      harvester->scores[id] += node_score(&harvester->penalty, node.g, node.h);
    }
  }
}

static bool append_leaf(Harvester *harvester, const Grower *grower, int32_t id) {
  Job *job = grower->job;
  Ensemble *ensemble = harvester->ensemble;
  int32_t outputs = grower->training->shape.outputs;
  APPEND(job, ensemble, variable, NONE);
  APPEND(job, ensemble, left, (int32_t)(ensemble->value_length / outputs));
  APPEND(job, ensemble, threshold, 0);
  APPEND(job, ensemble, missing_left, false);
  APPEND(job, ensemble, level_count, NONE);
  APPEND(job, ensemble, gain, 0);
  for (int32_t k = 0; k < outputs; k++) {
    Sums leaf = sums_of(harvester, grower, id, k);
    double value = leaf_weight(&harvester->penalty, leaf.g, leaf.h) * harvester->learn_rate;
    if (!isfinite(value)) {
      return job_fail(job, "A leaf's value overflowed. Rescale the outcome, or set `max_step`.");
    }
    APPEND(job, ensemble, value, value);
  }
  return true;
}

static bool append_split(Harvester *harvester, const Grower *grower, int32_t id, int32_t left) {
  Job *job = grower->job;
  Ensemble *ensemble = harvester->ensemble;
  const Binning *binning = &grower->training->binning;
  const GrowNode *node = &grower->nodes[id];
  const Split *split = &node->split;
  const Feature *feature = &binning->features[split->feature];
  bool is_factor = feature->kind != FEATURE_NUMERIC;
  int64_t levels_before = ensemble->levels_length;
  for (int32_t level = 1; is_factor && level < feature->bins; level++) {
    if (set_has(grower->level_sets + node->level_set, (uint32_t)level)) {
      APPEND(job, ensemble, levels, level);
    }
  }
  const double *scores = harvester->scores;
  APPEND(job, ensemble, variable, split->feature);
  APPEND(job, ensemble, left, left);
  APPEND(job, ensemble, threshold,
         is_factor ? 0 : binning_threshold(binning, split->feature, split->position));
  APPEND(job, ensemble, missing_left, split->missing == MISSING_LEFT);
  APPEND(job, ensemble, level_count,
         is_factor ? (int32_t)(ensemble->levels_length - levels_before) : NONE);
  APPEND(job, ensemble, gain, larger(scores[node->left] + scores[node->left + 1] - scores[id], 0));
  return true;
}

static bool append_nodes(Harvester *harvester, const Grower *grower) {
  int32_t outputs = grower->training->shape.outputs;
  int32_t next_left = 1;
  for (int32_t i = 0; i < grower->node_count; i++) {
    int32_t id = harvester->order[i];
    if (grower->nodes[id].depth == 0) next_left = 1;
    if (grower->nodes[id].left == NONE) {
      TRY(append_leaf(harvester, grower, id));
    } else {
      TRY(append_split(harvester, grower, id, next_left));
      next_left += 2;
    }
    double cover = 0;
    for (int32_t k = 0; k < outputs; k++) cover += sums_of(harvester, grower, id, k).h;
    APPEND(grower->job, harvester->ensemble, cover, cover / outputs);
  }
  return true;
}

bool harvest_trees(Harvester *harvester, const Grower *grower) {
  Job *job = grower->job;
  Ensemble *ensemble = harvester->ensemble;
  int64_t nodes = grower->node_count;
  if (ensemble->variable_length + nodes > INT32_MAX) {
    return job_fail(job, "The model has too many nodes. Lower `trees` or `tree_depth`.");
  }
  RESERVE(job, harvester->order, nodes);
  RESERVE(job, harvester->leaf_of_node, nodes);
  RESERVE(job, harvester->scores, nodes);
  RESERVE(job, harvester->sums, nodes * grower->training->shape.channels);
  RESERVE(job, harvester->tree_start, (int64_t)grower->batch->trees + 1);
  TRY(number_nodes(harvester, grower));

  Leaves leaves = {grower->node_count, harvester->leaf_of_node, harvester->tree_start};
  const int64_t *leaf_sums = NULL;
  TRY(grower->backend->sum_leaves(grower->engine, &leaves, &leaf_sums));
  sum_nodes(harvester, grower, leaf_sums);
  int64_t values_before = ensemble->value_length;
  TRY(append_nodes(harvester, grower));
  return grower->backend->add_leaves(grower->engine, ensemble->value + values_before);
}
