#include "linear_leaves.h"

// The variance of the levels of a normal predictor.
#define USUAL_VARIANCE 0.0095

typedef struct {
  int32_t feature;
  int32_t lowest;
  int32_t highest;
} BinRange;

// The numeric predictors that are split nearest the leaf, with the bins that can reach it.
static int32_t path_ranges(const TreeGrower *grower, int32_t node, BinRange *ranges) {
  int32_t count = 0;
  for (int32_t above; (above = grower->nodes[node].parent) != NONE; node = above) {
    const Split *split = &grower->nodes[above].split;
    const Feature *feature = &grower->training->binning.features[split->feature];
    int32_t i = 0;
    while (i < count && ranges[i].feature != split->feature) i++;
    if (!may_be_term(feature) || i == MOST_TERMS) continue;
    if (i == count) ranges[count++] = (BinRange){split->feature, 1, feature->bins - 1};
    if (node == grower->nodes[above].left) {
      ranges[i].highest = (int32_t)min_i64(ranges[i].highest, split->position);
    } else {
      ranges[i].lowest = (int32_t)max_i64(ranges[i].lowest, split->position + 1);
    }
  }
  return count;
}

static bool list_terms(LinearLeaves *linear, const TreeFinisher *finisher, int64_t leaves) {
  const TreeGrower *grower = finisher->grower;
  const Training *training = grower->training;
  RESERVE(grower->job, linear->nodes, leaves);
  RESERVE(grower->job, linear->starts, leaves + 1);
  RESERVE(grower->job, linear->terms, leaves * MOST_TERMS);
  RESERVE(grower->job, linear->ranges, leaves * MOST_TERMS);
  int32_t count = 0, leaf = 0;
  for (int32_t i = 0; i < finisher->listed; i++) {
    int32_t node = finisher->order[i];
    if (grower->nodes[node].is_split) continue;
    linear->nodes[leaf] = node;
    linear->starts[leaf++] = count;
    BinRange ranges[MOST_TERMS];
    for (int32_t t = path_ranges(grower, node, ranges) - 1; t >= 0; t--) {
      BinRange bins = ranges[t];
      const double *levels =
          training->bin_levels +
          first_bin_level(&training->binning.features[bins.feature], bins.feature);
      if (bins.lowest >= bins.highest || levels[bins.lowest] == levels[bins.highest]) continue;
      linear->ranges[count] = (Bounds){levels[bins.lowest], levels[bins.highest]};
      linear->terms[count++] =
          (LinearTerm){bins.feature, levels[(bins.lowest + bins.highest) / 2], 0};
    }
  }
  linear->starts[leaf] = count;
  return true;
}

// One leaf, with its parts of the arrays.
typedef struct {
  const Training *training;
  const Channel *channels;
  const int64_t *moments;
  int32_t count;
  LinearTerm *terms;
  const Bounds *ranges;
  double *values;
  double *slopes;
} LinearLeaf;

static double moment(const LinearLeaf *leaf, int32_t channel, int32_t place) {
  int64_t first = moments_before(leaf->training->leaf_shape, most_terms(leaf->training), channel);
  return (double)leaf->moments[first + place] / (leaf->channels[channel].fine_scale * MOMENT_SCALE);
}

// Solves in place, by the LDL factors of the lower triangle. Rounding may take a pivot under the
// ridge, which is its true floor.
static void solve(double (*matrix)[MOST_TERMS], int32_t count, double ridge, double *x) {
  for (int32_t j = 0; j < count; j++) {
    double pivot = matrix[j][j] = larger(matrix[j][j], ridge);
    for (int32_t i = count - 1; i > j; i--) {
      double factor = matrix[i][j] / pivot;
      for (int32_t k = j + 1; k <= i; k++) matrix[i][k] -= factor * matrix[k][j];
      x[i] -= factor * x[j];
    }
  }
  for (int32_t j = count - 1; j >= 0; j--) {
    for (int32_t i = j + 1; i < count; i++) x[j] -= matrix[i][j] * x[i];
    x[j] /= matrix[j][j];
  }
}

static void centre_terms(const LinearLeaf *leaf) {
  TreeShape shape = leaf->training->leaf_shape;
  for (int32_t t = 0; t < leaf->count; t++) {
    double mass = 0, total = 0;
    for (int32_t c = shape.outputs; c < shape.channels; c++) {
      mass += moment(leaf, c, 0);
      total += moment(leaf, c, product_moment(t + 1, 0));
    }
    leaf->terms[t].centre = leaf->terms[t].fill + (mass > 0 ? total / mass : 0);
  }
}

// The leaf's value is already the Newton step at the output's mean levels, about which the slopes
// are fitted. Together they may move a score by `max_step` at most.
static void fit_slopes(const LinearLeaf *leaf, const LeafRule *rule, int32_t output, double ridge) {
  TreeShape shape = leaf->training->leaf_shape;
  int32_t hessian = hessian_channel(shape, output);
  double mass = larger(moment(leaf, hessian, 0), DBL_MIN), g = moment(leaf, output, 0);
  double means[MOST_TERMS], matrix[MOST_TERMS][MOST_TERMS], x[MOST_TERMS];
  for (int32_t i = 0; i < leaf->count; i++) {
    double total = moment(leaf, hessian, product_moment(i + 1, 0));
    means[i] = total / mass;
    double gradient = moment(leaf, output, i + 1) - means[i] * g;
    x[i] = -copysign(larger(fabs(gradient) - rule->penalty.l1 * sqrt(USUAL_VARIANCE), 0), gradient);
    for (int32_t j = 0; j <= i; j++)
      matrix[i][j] = moment(leaf, hessian, product_moment(i + 1, j + 1)) - total * means[j];
    matrix[i][i] += ridge;
  }
  if (leaf->count > 0) solve(matrix, leaf->count, ridge, x);
  double reach = 0;
  for (int32_t t = 0; t < leaf->count; t++) {
    double mean = leaf->terms[t].fill + means[t];
    reach += fabs(x[t]) * larger(mean - leaf->ranges[t].low, leaf->ranges[t].high - mean);
  }
  double room = larger(rule->penalty.max_step - fabs(leaf->values[output]) / rule->learn_rate, 0);
  double factor = !isfinite(reach) ? 0 : reach > room ? room / reach : 1;
  for (int32_t t = 0; t < leaf->count; t++) {
    double slope = factor > 0 ? x[t] * factor * rule->learn_rate : 0;
    leaf->slopes[t * shape.outputs + output] = slope;
    leaf->values[output] += slope * (leaf->terms[t].centre - (leaf->terms[t].fill + means[t]));
  }
}

static void fit_tree(const LinearLeaves *linear, const TreeFinisher *finisher, int32_t tree,
                     const int64_t *moments, double *slopes) {
  const Training *training = finisher->grower->training;
  TreeShape shape = training->leaf_shape;
  int64_t stride = leaf_moments(training);
  int64_t first = finisher->first_leaf[tree], end = finisher->first_leaf[tree + 1];
  LinearLeaf leaf = {
      .training = training,
      .channels = finisher->grower->batch->leaf_channels + (int64_t)tree * shape.channels};
  for (int32_t k = 0; k < shape.outputs; k++) {
    double mass = 0;
    for (leaf.moments = moments + first * stride; leaf.moments < moments + end * stride;
         leaf.moments += stride)
      mass += moment(&leaf, hessian_channel(shape, k), 0);
    double rows = (double)training->shards[TRAINING_SET].total;
    double ridge = training->settings->slope_smooth * (mass / rows) + finisher->rule.penalty.l2;
    for (int64_t i = first; i < end; i++) {
      int64_t start = linear->starts[i];
      leaf.moments = moments + i * stride;
      leaf.count = (int32_t)(linear->starts[i + 1] - start);
      leaf.terms = linear->terms + start;
      leaf.ranges = linear->ranges + start;
      leaf.values = finisher->ensemble->value + (finisher->starts[0].leaf + i) * shape.outputs;
      leaf.slopes = slopes + start * shape.outputs;
      if (k == 0) centre_terms(&leaf);
      fit_slopes(&leaf, &finisher->rule, k, larger(ridge * USUAL_VARIANCE, DBL_MIN));
    }
  }
}

static bool append_terms(Job *job, const LinearLeaves *linear, int64_t leaves, int64_t width,
                         Ensemble *ensemble) {
  int64_t first = ensemble->term_variable_length, count = linear->starts[leaves];
  if (first + count > INT32_MAX)
    return job_fail(job, "The model has too many linear terms. Lower `trees` or `tree_depth`.");
  RESIZE_ARRAY(job, ensemble, term_count, ensemble->cover_length);
  RESIZE_ARRAY(job, ensemble, term_variable, first + count);
  RESIZE_ARRAY(job, ensemble, term_fill, first + count);
  RESIZE_ARRAY(job, ensemble, term_centre, first + count);
  RESIZE_ARRAY(job, ensemble, slope, (first + count) * width);
  uint8_t *counts = ensemble->term_count + ensemble->cover_length - leaves;
  for (int64_t i = 0; i < leaves; i++)
    counts[i] = (uint8_t)(linear->starts[i + 1] - linear->starts[i]);
  for (int64_t t = 0; t < count; t++) {
    ensemble->term_variable[first + t] = linear->terms[t].input;
    ensemble->term_fill[first + t] = linear->terms[t].fill;
  }
  return true;
}

bool fit_linear_leaves(LinearLeaves *linear, const TreeFinisher *finisher) {
  const TreeGrower *grower = finisher->grower;
  const Training *training = grower->training;
  Ensemble *ensemble = finisher->ensemble;
  int64_t leaves = finisher->first_leaf[grower->batch->trees],
          first = ensemble->term_variable_length;
  int64_t width = training->leaf_shape.outputs, *moments = NULL;
  TRY(list_terms(linear, finisher, leaves) &&
      append_terms(grower->job, linear, leaves, width, ensemble));
  double *slopes = ensemble->slope + first * width;
  LeafTerms terms = {linear->starts, linear->terms, slopes};
  TRY(grower->backend->sum_moments(grower->engine, &terms, linear->nodes, &moments));
  TRY(cluster_sum(grower->job, moments, leaves * leaf_moments(training)));
  for (int32_t tree = 0; tree < grower->batch->trees; tree++)
    fit_tree(linear, finisher, tree, moments, slopes);
  for (int64_t t = 0; t < linear->starts[leaves]; t++)
    ensemble->term_centre[first + t] = linear->terms[t].centre;
  return grower->backend->add_linear_leaves(
      grower->engine, ensemble->value + finisher->starts[0].leaf * width, &terms);
}
