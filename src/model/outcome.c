#include "outcome.h"

#include "../base/cluster.h"
#include "../base/parallel.h"
#include "../maths/measure.h"

enum { TASK_ROWS = 65536 };

// A fixed-point sum over rows takes two passes: one for the scale, and one to add.
typedef struct {
  Dataset set;
  Term term;
  int32_t output;
  int32_t target;
  int32_t class;
  double scale;      // 0 in the first pass
  int64_t *partial;  // [task]
} RowSum;

static inline double term_of(const RowSum *sum, double label, int64_t row) {
  switch (sum->term) {
    case TERM_ONE:
      return 1;
    case TERM_LABEL:
      return label;
    case TERM_CLASS:
      return label == sum->class;
    case TERM_LOG_TIME: {
      double time = label > 0 ? label : *matrix_column(&sum->set.labels, row, 1);
      return isinf(time) ? 0 : floored_log(time);
    }
    case TERM_OFFSET:
      return first_score(&sum->set.offset, row, sum->output, 0);
  }
  __builtin_unreachable();
}

static void reduce_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const RowSum sum = *(const RowSum *)context;
  const double *labels = matrix_column(&sum.set.labels, 0, sum.target);
  int64_t result = 0, end = min_i64((task + 1) * TASK_ROWS, sum.set.table.rows);
  for (int64_t row = task * TASK_ROWS; row < end; row++) {
    if (!isfinite(labels[row])) continue;
    double term = row_weight(&sum.set, row) * term_of(&sum, labels[row], row);
    result = sum.scale == 0 ? max_i64(result, exponent_field(term))
                            : result + to_fine(term, sum.scale, false);
  }
  sum.partial[task] = result;
}

static bool reduce(Job *job, RowSum *sum, int64_t *result) {
  int64_t rows = sum->set.table.rows, tasks = divide_up(rows, TASK_ROWS);
  RESERVE(job, sum->partial, tasks);
  TRY(parallel_for_long(job, tasks, (double)rows, reduce_rows, sum));
  *result = 0;
  for (int64_t task = 0; task < tasks; task++) {
    *result = sum->scale == 0 ? max_i64(*result, sum->partial[task]) : *result + sum->partial[task];
  }
  job_free(job, sum->partial);
  sum->partial = NULL;
  return sum->scale == 0 ? cluster_max(job, result) : cluster_sum(job, result, 1);
}

bool weighted_sum(Job *job, const Dataset *set, const Objective *objective, int32_t output,
                  Term term, double *total) {
  const Output *own = &objective->outputs[output];
  RowSum sum = {*set, term, output, own->target, output - own->first, 0, NULL};
  int64_t top = 0, fixed = 0, rows = set->table.rows;
  TRY(cluster_sum(job, &rows, 1) && reduce(job, &sum, &top));
  if (top < EXPONENTS - 1) {
    sum.scale = sum_scale((int32_t)top, rows);
    TRY(reduce(job, &sum, &fixed));
    *total = (double)fixed / sum.scale;
    if (isfinite(*total)) return true;
  }
  return job_fail(job, "The weighted sum of the outcome overflows. Rescale it or the weights.");
}

bool observed_weights(Job *job, const Dataset *set, const Objective *objective, double *weights) {
  int64_t rows = set->table.rows;
  TRY(cluster_sum(job, &rows, 1));
  for (int32_t k = 0; k < objective->output_count; k++) {
    if (k > 0 && (!set->has_masks || k > objective->outputs[k].first)) {
      weights[k] = weights[k - 1];
    } else if (!set->has_masks && !set->weights.data) {
      weights[k] = (double)rows;
    } else {
      TRY(weighted_sum(job, set, objective, k, TERM_ONE, &weights[k]));
    }
  }
  return true;
}

bool label_scale(Job *job, const Dataset *set, double *scale) {
  RowSum sum = {.set = *set, .term = TERM_LABEL};
  sum.set.weights.data = NULL;
  int64_t top = 0;
  for (; sum.target < set->labels.shape.extent[1]; sum.target++) {
    int64_t field = 0;
    TRY(reduce(job, &sum, &field));
    top = max_i64(top, field);
  }
  *scale = top == 0 ? 1 : scale_under((int32_t)top, 0);
  return true;
}

typedef struct {
  const Objective *objective;
  MutableView scores;
} Inversion;

// An insertion sort of whole columns, which has no branch on the values.
static void sort_quantiles(const MutableView *scores, const Output *output, int64_t first,
                           int32_t count) {
  for (int32_t k = output->first + 1; k < output->first + output->count; k++) {
    for (int32_t j = k; j > output->first; j--) {
      double *low = mutable_column(scores, first, j - 1), *high = mutable_column(scores, first, j);
      for (int32_t i = 0; i < count; i++) {
        double least = smaller(low[i], high[i]);
        high[i] = larger(high[i], low[i]);
        low[i] = least;
      }
    }
  }
}

static void invert_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Inversion *inversion = context;
  Link link = inversion->objective->link;
  View scores = view_of(inversion->scores);
  int64_t first = task * LANES;
  int32_t count = (int32_t)min_i64(LANES, scores.shape.extent[0] - first);
  double top[LANES] = {0}, total[LANES] = {0};
  for (int32_t k = 0; k < scores.shape.extent[1]; k++) {
    const Output *output = &inversion->objective->outputs[k];
    double *score = mutable_column(&inversion->scores, first, k);
    switch (link) {
      case LINK_IDENTITY:
        if (k == output->first) sort_quantiles(&inversion->scores, output, first, count);
        for (int32_t i = 0; i < count; i++) score[i] = within(output->rule.bounds, score[i]);
        break;
      case LINK_LOG:
        for (int32_t i = 0; i < count; i++) score[i] = exact_exp(score[i]);
        break;
      case LINK_LOGIT:
        for (int32_t i = 0; i < count; i++) score[i] = sigmoid(score[i]);
        break;
      case LINK_SOFTMAX:
        if (k == output->first) softmax_parts(&scores, output, first, count, top, total);
        for (int32_t i = 0; i < count; i++) score[i] = exact_exp(score[i] - top[i]) / total[i];
        break;
      case LINK_FAMILY:
        for (int32_t i = 0; i < count && k == output->first; i++)
          score[i] = family_mean(inversion->objective, &scores, first + i, k);
        break;
    }
  }
}

bool invert_link(Job *job, const Objective *objective, MutableView scores) {
  if (objective->link == LINK_IDENTITY && objective->kind != LOSS_quantile) return true;
  Inversion inversion = {objective, scores};
  return parallel_for_long(job, divide_up(scores.shape.extent[0], LANES),
                           10 * (double)shape_size(&scores.shape), invert_rows, &inversion);
}

enum { COMPLEMENT_ROWS = 1 << 16 };

static void complement_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const MutableView *shares = context;
  double *first = mutable_column(shares, 0, 0), *second = mutable_column(shares, 0, 1);
  int64_t end = min_i64((task + 1) * COMPLEMENT_ROWS, shares->shape.extent[0]);
  for (int64_t row = task * COMPLEMENT_ROWS; row < end; row++) first[row] = 1 - second[row];
}

void complement_shares(const Job *job, MutableView shares) {
  int64_t rows = shares.shape.extent[0];
  parallel_for(job, divide_up(rows, COMPLEMENT_ROWS), (double)rows, complement_rows, &shares);
}
