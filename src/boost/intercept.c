#include "intercept.h"

#include "../model/outcome.h"
#include "gradients.h"

#define MIN_SHARE 1e-6
#define TOLERANCE 1e-12
enum { MOST_NEWTON_STEPS = 100 };

#define LOSS_START(name, start, spread) start,
static const InterceptStart starts[] = {LOSSES(LOSS_START)};

static bool start_at_mean(Booster *booster, int32_t k) {
  const Objective *objective = &booster->training.objective;
  const Dataset *set = &booster->training.sets[TRAINING_SET];
  double sum = 0, offset = 0, weight = booster->observed[TRAINING_SET][k];
  Term term = objective->link == LINK_SOFTMAX ? TERM_CLASS
              : objective->kind == LOSS_aft   ? TERM_LOG_TIME
                                              : TERM_LABEL;
  TRY(weighted_sum(booster->job, set, objective, k, term, &sum));
  if (set->offset.data) TRY(weighted_sum(booster->job, set, objective, k, TERM_OFFSET, &offset));
  double mean = sum / weight, score = mean;
  switch (objective->link) {
    case LINK_IDENTITY:
    case LINK_FAMILY:
      break;
    case LINK_LOG:
      if (term == TERM_LABEL) score = floored_log(mean > 0 ? mean : MIN_SHARE);
      break;
    case LINK_LOGIT:
      score = exact_log(larger(mean, MIN_SHARE) / larger(1 - mean, MIN_SHARE));
      break;
    case LINK_SOFTMAX:
      score = floored_log(larger(mean, MIN_SHARE));
      break;
  }
  booster->intercept[k] = score - offset / weight;
  return true;
}

// Sorts the labels less the offset. Each then has the weight of those up to it in place of its row.
static bool sum_in_order(Ordering *ordering, int32_t k, int32_t target, double scale) {
  const Dataset *set = ordering->set;
  const double *labels = matrix_column(&set->labels, 0, target);
  TRY(ordering_reserve(ordering));
  ordering->count = 0;
  for (int64_t row = 0; row < set->table.rows; row++) {
    double residual = labels[row] - first_score(&set->offset, row, k, 0);
    if (isnan(residual)) continue;
    ordering->rows[ordering->count++] =
        (KeyedRow){key_of(residual), to_fine(row_weight(set, row), scale, true)};
  }
  sort_rows(ordering->rows, ordering->spare, ordering->count);
  for (int64_t i = 1; i < ordering->count; i++) ordering->rows[i].row += ordering->rows[i - 1].row;
  return job_poll(ordering->job);
}

static int64_t weight_through(const void *context, uint64_t key) {
  const Ordering *ordering = context;
  int64_t count = count_at_most(ordering->rows, sizeof *ordering->rows, ordering->count, key);
  return count > 0 ? ordering->rows[count - 1].row : 0;
}

// The weighted quantile of the label less the offset; halfway across a gap that it falls in.
static bool start_at_quantile(Booster *booster, int32_t k, double level) {
  Job *job = booster->job;
  const Output *output = &booster->outputs[k];
  Ordering *ordering = &booster->ordered[TRAINING_SET].ordering;
  if (k == output->first || ordering->set->offset.shape.extent[1] > 1) {
    double scale = sum_scale(exponent_field(booster->observed[TRAINING_SET][k]), 1);
    TRY(sum_in_order(ordering, k, output->target, scale));
  }
  int64_t total = weight_through(ordering, UINT64_MAX);
  TRY(cluster_sum(job, &total, 1));
  int64_t wanted = clamp_i64((int64_t)(level * (double)total), 1, total);
  uint64_t low = 0, high = 0;
  TRY(cluster_select(job, weight_through, ordering, wanted, &low) &&
      cluster_select(job, weight_through, ordering, min_i64(wanted + 1, total), &high));
  booster->intercept[k] = number_of(low) / 2 + number_of(high) / 2;
  return true;
}

static void centre_classes(Booster *booster) {
  for (int32_t first = 0; first < booster->training.objective.output_count;) {
    int32_t end = first + booster->outputs[first].count;
    double sum = 0;
    for (int32_t k = first; k < end; k++) sum += booster->intercept[k];
    for (int32_t k = first; k < end; k++) booster->intercept[k] -= sum / (end - first);
    first = end;
  }
}

// Each output's Newton step at the intercept, from trees that are only a root.
static bool newton_steps(Booster *booster, double *steps) {
  const Training *training = &booster->training;
  TreeShape shape = training->leaf_shape;
  TRY(booster->backend->start_scores(booster->engine, booster->intercept));
  TRY(prepare_gradients(booster, FOR_INTERCEPT));
  for (int32_t tree = 0; tree < training->trees_per_round;
       tree += booster->settings.parallel_trees) {
    booster_describe_batch(booster, tree);
    Batch *batch = &booster->batch;
    batch->trees = 1;
    batch->sample_rate = EVERY_ROW;
    static const int32_t numbers[] = {0, 1};
    const Leaves root = {1, numbers, numbers};
    int64_t *sums = NULL;
    TRY(booster->backend->start_trees(booster->engine, batch));
    TRY(booster->backend->sum_leaves(booster->engine, &root, &sums));
    TRY(cluster_sum(booster->job, sums, shape.channels));
    for (int32_t k = 0; k < shape.outputs; k++) {
      int32_t hessian = hessian_channel(shape, k);
      double g = (double)sums[k] / batch->leaf_channels[k].fine_scale;
      double h = (double)sums[hessian] / batch->leaf_channels[hessian].fine_scale;
      steps[batch->outputs[0] + k] = -g / larger(h, DBL_MIN);
    }
  }
  return job_poll(booster->job);
}

// A step may be twice as long as the one before, or half as long if it turns back.
static bool refine(Booster *booster) {
  const Objective *objective = &booster->training.objective;
  int32_t outputs = objective->output_count;
  bool has_label_units = objective->link == LINK_IDENTITY && objective->kind != LOSS_custom;
  double unit = has_label_units ? 1 / objective->residual_scale : 1, *steps = NULL;
  TRY(booster_open_engine(booster));
  RESERVE(booster->job, steps, 2 * (int64_t)outputs);
  double *last = steps + outputs;
  CLEAR(last, outputs);
  bool is_moving = true;
  for (int32_t pass = 0; pass < MOST_NEWTON_STEPS && is_moving; pass++) {
    TRY(newton_steps(booster, steps));
    is_moving = false;
    for (int32_t k = 0; k < outputs; k++) {
      bool turns_back = last[k] != 0 && (steps[k] > 0) != (last[k] > 0);
      double longest = turns_back ? fabs(last[k]) / 2 : larger(unit, 2 * fabs(last[k]));
      last[k] = larger(-longest, smaller(steps[k], longest));
      booster->intercept[k] += last[k];
      is_moving |= fabs(last[k]) > TOLERANCE * larger(unit, fabs(booster->intercept[k]));
    }
  }
  job_free(booster->job, steps);
  return true;
}

static bool start_output(Booster *booster, InterceptStart start, int32_t k) {
  bool has_level = booster->training.objective.kind == LOSS_quantile;
  switch (start) {
    case START_MEAN:
    case START_NEAR_MEAN:
      return start_at_mean(booster, k);
    case START_QUANTILE:
    case START_NEAR_MEDIAN:
      return start_at_quantile(booster, k, has_level ? booster->outputs[k].rule.parameter : 0.5);
    case START_ZERO:
    case START_NEAR_GUESS:
      booster->intercept[k] = booster->outputs[k].guess;
      break;
  }
  return true;
}

bool fit_intercept(Booster *booster) {
  const Objective *objective = &booster->training.objective;
  InterceptStart start = starts[objective->kind];
  for (int32_t k = 0; k < objective->output_count; k++) TRY(start_output(booster, start, k));
  ordering_release(&booster->ordered[TRAINING_SET].ordering);
  bool is_shifted = start == START_MEAN && objective->link != LINK_IDENTITY &&
                    booster->training.sets[TRAINING_SET].offset.data;
  if (start >= START_NEAR_MEAN || is_shifted) TRY(refine(booster));
  if (objective->link == LINK_SOFTMAX && objective->kind != LOSS_custom) centre_classes(booster);
  return true;
}
