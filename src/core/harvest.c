#include "harvest.h"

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
      harvester->leaf_of_node[id] = grower->nodes[id].is_split ? NONE : leaves++;
      if (!grower->nodes[id].is_split) continue;
      harvester->order[listed++] = left;
      harvester->order[listed++] = left + 1;
    }
    APPEND(grower->job, harvester->ensemble, tree_size, listed - root);
    APPEND(grower->job, harvester->ensemble, tree_output, batch->outputs[tree]);
  }
  harvester->tree_start[batch->trees] = leaves;
  harvester->listed = listed;
  // The rows below a leaf that was grown too far belong to it.
  for (int32_t id = batch->trees; id < grower->node_count; id++) {
    int32_t above = harvester->leaf_of_node[grower->nodes[id].parent];
    if (above != NONE) harvester->leaf_of_node[id] = above;
  }
  return true;
}

typedef struct {
  double g;
  double h;
} Sums;

static Sums sums_of(const Harvester *harvester, const Grower *grower, int32_t id, int32_t output) {
  TreeShape shape = grower->training->leaf_shape;
  const Channel *channel =
      grower->batch->leaf_channels + (int64_t)grower->nodes[id].tree * shape.channels;
  const int64_t *sums = harvester->sums + (int64_t)id * shape.channels;
  int32_t hessian = hessian_channel(shape, output);
  return (Sums){(double)sums[output] / channel[output].fine_scale,
                (double)sums[hessian] / channel[hessian].fine_scale};
}

// Children are listed after their parent, so one backward pass fills every node.
static void sum_nodes(Harvester *harvester, const Grower *grower, const int64_t *leaf_sums) {
  int64_t channels = grower->training->leaf_shape.channels;
  for (int32_t i = harvester->listed - 1; i >= 0; i--) {
    int32_t id = harvester->order[i], left = grower->nodes[id].left;
    int32_t leaf = harvester->leaf_of_node[id];
    int64_t *sums = harvester->sums + id * channels;
    for (int32_t c = 0; c < channels; c++) {
      sums[c] = leaf != NONE ? leaf_sums[leaf * channels + c]
                             : harvester->sums[left * channels + c] +
                                   harvester->sums[(left + 1) * channels + c];
    }
  }
}

static double weight_within(const Harvester *harvester, const Grower *grower, Bounds bounds,
                            int32_t id, int32_t output) {
  Sums sums = sums_of(harvester, grower, id, output);
  return bounded_weight(&harvester->penalty, bounds, sums.g, sums.h);
}

// Bounds are derived again from the fine sums, so they hold whatever the search saw.
static void weigh_nodes(Harvester *harvester, const Grower *grower) {
  int64_t outputs = grower->training->leaf_shape.outputs;
  for (int32_t i = 0; i < harvester->listed; i++) {
    int32_t id = harvester->order[i];
    const GrowNode *node = &grower->nodes[id];
    harvester->scores[id] = 0;
    for (int32_t k = 0; k < outputs; k++) {
      Bounds bounds = node->parent == NONE ? no_bounds() : harvester->bounds[id * outputs + k];
      Sums sums = sums_of(harvester, grower, id, k);
      double weight = weight_within(harvester, grower, bounds, id, k), middle = 0;
      harvester->weights[id * outputs + k] = weight;
      harvester->scores[id] += score_at(&harvester->penalty, sums.g, sums.h, weight);
      if (!node->is_split) continue;
      int32_t direction = direction_at(
          grower->training->binning.features[node->split.feature].direction, node->split.position);
      if (direction != 0) {
        middle = middle_weight(ordered_weights(
            weight_within(harvester, grower, bounds, node->left, k),
            weight_within(harvester, grower, bounds, node->left + 1, k), weight, direction));
      }
      for (int32_t side = 0; side < 2; side++) {
        harvester->bounds[(node->left + side) * outputs + k] =
            child_bounds(bounds, middle, direction, side);
      }
    }
  }
}

static bool append_leaf(Harvester *harvester, const Grower *grower, int32_t id) {
  Job *job = grower->job;
  Ensemble *ensemble = harvester->ensemble;
  int32_t outputs = grower->training->leaf_shape.outputs;
  APPEND(job, ensemble, variable, NONE);
  APPEND(job, ensemble, left, (int32_t)(ensemble->value_length / outputs));
  APPEND(job, ensemble, threshold, 0);
  APPEND(job, ensemble, missing_left, false);
  APPEND(job, ensemble, level_count, NONE);
  APPEND(job, ensemble, gain, 0);
  for (int32_t k = 0; k < outputs; k++) {
    double value = harvester->weights[(int64_t)id * outputs + k] * harvester->learn_rate;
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
  int32_t outputs = grower->training->leaf_shape.outputs;
  int32_t next_left = 1;
  for (int32_t i = 0; i < harvester->listed; i++) {
    int32_t id = harvester->order[i];
    if (grower->nodes[id].depth == 0) next_left = 1;
    if (!grower->nodes[id].is_split) {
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
  RESERVE(job, harvester->bounds, nodes * grower->training->leaf_shape.outputs);
  RESERVE(job, harvester->weights, nodes * grower->training->leaf_shape.outputs);
  RESERVE(job, harvester->sums, nodes * grower->training->leaf_shape.channels);
  RESERVE(job, harvester->tree_start, (int64_t)grower->batch->trees + 1);
  TRY(number_nodes(harvester, grower));

  Leaves leaves = {grower->node_count, harvester->leaf_of_node, harvester->tree_start};
  const int64_t *leaf_sums = NULL;
  TRY(grower->backend->sum_leaves(grower->engine, &leaves, &leaf_sums));
  sum_nodes(harvester, grower, leaf_sums);
  weigh_nodes(harvester, grower);
  int64_t values_before = ensemble->value_length;
  TRY(append_nodes(harvester, grower));
  return grower->backend->add_leaves(grower->engine, ensemble->value + values_before);
}
