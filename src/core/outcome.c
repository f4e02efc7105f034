#include "outcome.h"

#include "../maths/fixed.h"
#include "parallel.h"

#define MIN_SHARE 1e-6
enum { TASK_ROWS = 65536 };

#define LOSS_TRAITS(name, link, shared) {#name, link, shared},
const LossTraits loss_traits[LOSS_KINDS] = {LOSSES(LOSS_TRAITS)};

bool find_loss(Job *job, const char *name, LossKind *kind) {
  for (*kind = 0; *kind < LOSS_KINDS; ++*kind) {
    if (strcmp(loss_traits[*kind].name, name) == 0) return true;
  }
  return job_fail(job, "There is no loss named \"%s\".", name);
}

typedef enum { TERM_WEIGHT, TERM_LABEL, TERM_WEIGHTED_LABEL, TERM_WEIGHTED_CLASS } Term;

// A fixed-point sum over rows takes two passes: one for the scale, and one to add.
typedef struct {
  const Dataset *set;
  Term term;
  int32_t output;
  double scale;      // 0 in the first pass
  int64_t *partial;  // [task]
  int64_t tasks;
} RowSum;

static inline double term_of(const RowSum *sum, const double *labels, const double *weights,
                             int64_t row) {
  double weight = weights ? weights[row] : 1;
  if (sum->term == TERM_WEIGHT) return weight;
  if (sum->term == TERM_LABEL) return labels[row];
  if (sum->term == TERM_WEIGHTED_LABEL) return weight * labels[row];
  return weight * (labels[row] == sum->output);
}

static void reduce_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const RowSum sum = *(const RowSum *)context;
  const Dataset *set = sum.set;
  const double *weights = set->weights.data ? matrix_column(&set->weights, 0, 0) : NULL;
  const double *labels =
      matrix_column(&set->labels, 0, sum.term == TERM_WEIGHTED_CLASS ? 0 : sum.output);
  int64_t result = 0;
  for (int64_t row = task * TASK_ROWS; row < min_i64((task + 1) * TASK_ROWS, set->table.rows);
       row++) {
    double term = term_of(&sum, labels, weights, row);
    result = sum.scale == 0 ? max_i64(result, exponent_field(term))
                            : result + to_fine(term, sum.scale, false);
  }
  sum.partial[task] = result;
}

static bool reduce(Job *job, RowSum *sum, int64_t *result) {
  int64_t rows = sum->set->table.rows;
  sum->tasks = divide_up(rows, TASK_ROWS);
  RESERVE(job, sum->partial, sum->tasks);
  TRY(parallel_for_long(job, sum->tasks, (double)rows, reduce_rows, sum));
  *result = 0;
  for (int64_t task = 0; task < sum->tasks; task++) {
    *result = sum->scale == 0 ? max_i64(*result, sum->partial[task]) : *result + sum->partial[task];
  }
  job_free(job, sum->partial);
  sum->partial = NULL;
  return true;
}

static bool sum_rows(Job *job, const Dataset *set, Term term, int32_t output, double *total) {
  RowSum sum = {.set = set, .term = term, .output = output};
  int64_t top = 0, fixed = 0;
  TRY(reduce(job, &sum, &top));
  if (top < EXPONENTS - 1) {
    sum.scale = sum_scale((int32_t)top, set->table.rows);
    TRY(reduce(job, &sum, &fixed));
    *total = (double)fixed / sum.scale;
    if (isfinite(*total)) return true;
  }
  return job_fail(job, "The weighted sum of the outcome overflows. Rescale it or the weights.");
}

bool total_weight(Job *job, const Dataset *set, double *total) {
  *total = (double)set->table.rows;
  return !set->weights.data || sum_rows(job, set, TERM_WEIGHT, 0, total);
}

bool label_scale(Job *job, const Dataset *set, double *scale) {
  int64_t top = 0;
  for (int32_t k = 0; k < set->labels.shape.extent[1]; k++) {
    RowSum sum = {.set = set, .term = TERM_LABEL, .output = k};
    int64_t field = 0;
    TRY(reduce(job, &sum, &field));
    top = max_i64(top, field);
  }
  *scale = top == 0 ? 1 : scale_under((int32_t)top, 0);
  return true;
}

bool fit_intercept(Job *job, const Dataset *set, Link link, int32_t outputs, double *intercept) {
  double weight = 0, centre = 0;
  TRY(total_weight(job, set, &weight));
  for (int32_t k = 0; k < outputs; k++) {
    double sum = 0;
    TRY(sum_rows(job, set, link == LINK_SOFTMAX ? TERM_WEIGHTED_CLASS : TERM_WEIGHTED_LABEL, k,
                 &sum));
    double mean = sum / weight;
    intercept[k] = mean;
    if (link == LINK_LOGIT) {
      intercept[k] = exact_log(larger(mean, MIN_SHARE) / larger(1 - mean, MIN_SHARE));
    } else if (link == LINK_SOFTMAX) {
      intercept[k] = exact_log(larger(mean, MIN_SHARE));
      centre += intercept[k];
    }
  }
  for (int32_t k = 0; k < outputs; k++) intercept[k] -= centre / outputs;
  return true;
}

typedef struct {
  Link link;
  MutableView scores;
} Inversion;

static void invert_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Inversion *inversion = context;
  View scores = view_of(inversion->scores);
  int64_t first = task * LANES;
  int32_t count = (int32_t)min_i64(LANES, scores.shape.extent[0] - first);
  double top[LANES], total[LANES];
  bool is_softmax = inversion->link == LINK_SOFTMAX;
  if (is_softmax) softmax_parts(&scores, first, count, top, total);
  for (int32_t k = 0; k < scores.shape.extent[1]; k++) {
    double *score = mutable_column(&inversion->scores, first, k);
    for (int32_t i = 0; i < count; i++) {
      score[i] = is_softmax ? exact_exp(score[i] - top[i]) / total[i] : sigmoid(score[i]);
    }
  }
}

bool invert_link(Job *job, Link link, MutableView scores) {
  if (link == LINK_IDENTITY) return true;
  Inversion inversion = {link, scores};
  return parallel_for_long(job, divide_up(scores.shape.extent[0], LANES),
                           10 * (double)shape_size(&scores.shape), invert_rows, &inversion);
}
