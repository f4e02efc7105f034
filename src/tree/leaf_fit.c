#include "leaf_fit.h"

static inline Sums output_sums(const LeafFit *fit, const int64_t *sums, int32_t output) {
  return fine_sums(fit->training->leaf_shape, fit->channels, sums, output);
}

static Sums node_sums(const LeafFit *fit, int64_t node, int32_t output) {
  return output_sums(fit, fit->sums + node * fit->training->leaf_shape.channels, output);
}

// Children are listed after their parent, so one backward pass fills every node.
static void sum_nodes(const LeafFit *fit) {
  int64_t channels = fit->training->leaf_shape.channels, left = fit->count;
  for (int64_t i = fit->count - 1; i >= 0; i--) {
    int64_t *sums = fit->sums + i * channels;
    if (fit->nodes[i]->feature == LEAF) {
      COPY(sums, grown_sums(fit->nodes[i]), channels);
      continue;
    }
    left -= 2;
    const int64_t *below = fit->sums + left * channels;
    for (int64_t c = 0; c < channels; c++) sums[c] = below[c] + below[channels + c];
  }
}

static double weight_within(const LeafFit *fit, Bounds bounds, int64_t node, int32_t output) {
  Sums sums = node_sums(fit, node, output);
  return bounded_weight(&fit->rule->penalty, bounds, sums.g, sums.h);
}

// Bounds are derived again from the fine sums, so they hold whatever the search saw.
static void bound_children(const LeafFit *fit, int64_t node, int64_t left, int32_t output) {
  int64_t outputs = fit->training->leaf_shape.outputs;
  const GrownNode *split = fit->nodes[node];
  Bounds bounds = fit->bounds[node * outputs + output];
  int32_t direction =
      direction_at(fit->training->binning.features[split->feature].direction, split->position);
  double middle = 0;
  if (direction != 0) {
    middle = middle_weight(ordered_weights(weight_within(fit, bounds, left, output),
                                           weight_within(fit, bounds, left + 1, output),
                                           fit->weights[node * outputs + output], direction));
  }
  for (int32_t side = 0; side < 2; side++) {
    fit->bounds[(left + side) * outputs + output] = child_bounds(bounds, middle, direction, side);
  }
}

// In a forest, a child that has no label of an output keeps its parent's mean.
static void compute_weights(const LeafFit *fit) {
  int32_t outputs = fit->training->leaf_shape.outputs;
  for (int32_t k = 0; k < outputs; k++) {
    fit->bounds[k] = no_bounds();
    fit->weights[k] = 0;
  }
  for (int64_t i = 0, left = 1; i < fit->count; i++) {
    bool is_split = fit->nodes[i]->feature != LEAF;
    double *weights = fit->weights + i * outputs;
    fit->scores[i] = 0;
    for (int32_t k = 0; k < outputs; k++) {
      Sums sums = node_sums(fit, i, k);
      double own = sums.h > 0 || !fit->rule->ranges
                       ? weight_within(fit, fit->bounds[i * outputs + k], i, k)
                       : weights[k];
      fit->scores[i] += score_at(&fit->rule->penalty, sums.g, sums.h, own);
      // Until now the node's weight is its parent's.
      weights[k] = i == 0 ? own
                          : smoothed_weight(fit->rule, fit->bounds[i * outputs + k], own,
                                            weights[k], sums.h, node_sums(fit, 0, k).h);
      if (!is_split) continue;
      bound_children(fit, i, left, k);
      fit->weights[left * outputs + k] = fit->weights[(left + 1) * outputs + k] = weights[k];
    }
    left += 2LL * is_split;
  }
}

static void fit_means(const LeafFit *fit) {
  int32_t outputs = fit->training->leaf_shape.outputs;
  for (int64_t i = 0, leaf = 0; i < fit->count; i++) {
    if (fit->nodes[i]->feature != LEAF) continue;
    for (int32_t k = 0; k < outputs; k++) {
      Sums sums = output_sums(fit, grown_sums(fit->nodes[i]), k);
      fit->value[leaf * outputs + k] = leaf_value(fit->rule, k, -sums.g / sums.h);
      fit->cover[leaf] = sums.h;
    }
    leaf++;
  }
}

void fit_leaves(const LeafFit *fit) {
  if (!keeps_gains(fit->training)) {
    fit_means(fit);
    return;
  }
  sum_nodes(fit);
  compute_weights(fit);
  int32_t outputs = fit->training->leaf_shape.outputs;
  for (int64_t i = 0, split = 0; i < fit->count; i++) {
    if (fit->nodes[i]->feature != LEAF) {
      const double *below = fit->scores + 2 * split + 1;
      fit->gain[split++] = larger(below[0] + below[1] - fit->scores[i], 0);
      continue;
    }
    int64_t leaf = i - split;
    double cover = 0;
    for (int32_t k = 0; k < outputs; k++) {
      cover += node_sums(fit, i, k).h;
      fit->value[leaf * outputs + k] = leaf_value(fit->rule, k, fit->weights[i * outputs + k]);
    }
    fit->cover[leaf] = cover / outputs;
  }
}
