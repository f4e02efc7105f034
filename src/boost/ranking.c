#include "ranking.h"

#include "../base/cluster.h"
#include "../base/parallel.h"
#include "../maths/cell_loss.h"
#include "../maths/fixed.h"

#define LOG2 (LOG2_HIGH + LOG2_LOW)

// A pair counts only if one of its rows is ranked this high.
enum { TOP_PLACES = 32, GROUPS_PER_TASK = 16 };

// `ordering->values` holds each row's gain, 2^label - 1.
typedef struct {
  const Ordering *ordering;
  const double *scores;
  double *g;
  double *h;
  double *results;  // [group]
  void (*visit)(const void *ranking, int64_t group, const KeyedRow *ranked, int64_t count);
} Ranking;

static void rank_groups(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Ranking *ranking = context;
  const Ordering *ordering = ranking->ordering;
  int64_t end = min_i64((task + 1) * GROUPS_PER_TASK, ordering->group_count);
  for (int64_t group = task * GROUPS_PER_TASK; group < end; group++) {
    int64_t start = ordering->group_start[group], count = ordering->group_start[group + 1] - start;
    KeyedRow *ranked = ordering->rows + start;
    for (int64_t i = 0; i < count; i++) {
      int32_t row = ordering->by_group[start + i];
      ranked[i] = (KeyedRow){key_of(-ranking->scores[row]), row};
    }
    sort_rows(ranked, ordering->spare + start, count);
    ranking->visit(ranking, group, ranked, count);
  }
}

static bool visit_groups(Ranking *ranking) {
  const Ordering *ordering = ranking->ordering;
  return parallel_for_long(ordering->job, divide_up(ordering->group_count, GROUPS_PER_TASK),
                           50 * (double)ordering->set->table.rows, rank_groups, ranking);
}

// Rows with equal scores share their discounts, so the order of the data gives no hint.
static void discounted_gain(const void *context, int64_t group, const KeyedRow *ranked,
                            int64_t count) {
  const Ranking *ranking = context;
  double total = 0;
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    end = end_of_tie(ranked, begin, count);
    double gain = 0, discount = 0;
    for (int64_t i = begin; i < end; i++) {
      gain += ranking->ordering->values[ranked[i].row];
      discount += ranking->ordering->discounts[i];
    }
    total += gain * discount / (double)(end - begin);
  }
  ranking->results[group] = total;
}

static bool prepare_groups(Ordering *ordering) {
  TRY(order_by_group(ordering) && ordering_reserve(ordering));
  if (ordering->ideal_gains) return true;
  Job *job = ordering->job;
  int64_t rows = ordering->set->table.rows, largest = 0;
  for (int64_t group = 0; group < ordering->group_count; group++) {
    largest = max_i64(largest, ordering->group_start[group + 1] - ordering->group_start[group]);
  }
  RESERVE(job, ordering->discounts, largest);
  for (int64_t i = 0; i < largest; i++) ordering->discounts[i] = LOG2 / exact_log((double)i + 2);
  const double *labels = matrix_column(&ordering->set->labels, 0, 0);
  RESERVE(job, ordering->values, rows);
  for (int64_t row = 0; row < rows; row++)
    ordering->values[row] = exact_exp(labels[row] * LOG2) - 1;
  RESERVE(job, ordering->ideal_gains, 2 * ordering->group_count);
  Ranking ideal = {ordering, labels, NULL, NULL, ordering->ideal_gains, discounted_gain};
  return visit_groups(&ideal);
}

// Each pair has a logistic loss, weighted by the change in NDCG if its rows swapped. As in XGBoost
// and LightGBM, pairs that are close count for more, and a group's total is damped.
static void group_gradients(const void *context, int64_t group, const KeyedRow *ranked,
                            int64_t count) {
  const Ranking *ranking = context;
  const Ordering *ordering = ranking->ordering;
  const double *gains = ordering->values, *scores = ranking->scores;
  bool is_spread = ranked[0].key != ranked[count - 1].key;
  double total = 0;
  for (int64_t i = 0; i < count; i++) ranking->g[ranked[i].row] = ranking->h[ranked[i].row] = 0;
  for (int64_t i = 0; i < min_i64(count, TOP_PLACES); i++) {
    for (int64_t j = i + 1; j < count; j++) {
      int64_t a = ranked[i].row, b = ranked[j].row;
      if (gains[a] == gains[b]) continue;
      int64_t better = gains[a] > gains[b] ? a : b, worse = a + b - better;
      double lead = scores[better] - scores[worse], wrong = sigmoid(-lead);
      double change = (gains[better] - gains[worse]) *
                      (ordering->discounts[i] - ordering->discounts[j]) /
                      (ordering->ideal_gains[group] * (is_spread ? fabs(lead) + 0.01 : 1));
      double curvature = 2 * change * larger(wrong * (1 - wrong), MIN_HESSIAN);
      ranking->g[better] -= change * wrong;
      ranking->g[worse] += change * wrong;
      ranking->h[better] += curvature;
      ranking->h[worse] += curvature;
      total += 2 * change * wrong;
    }
  }
  double damping = (total > 1e-8 ? exact_log(1 + total) / total : 1) / LOG2;
  for (int64_t i = 0; i < count; i++) {
    int64_t row = ranked[i].row;
    ranking->g[row] *= damping * row_weight(ordering->set, row);
    ranking->h[row] *= damping * row_weight(ordering->set, row);
  }
}

bool rank_gradients(Ordering *ordering, const double *scores, const MutableView *planes) {
  TRY(prepare_groups(ordering));
  Ranking ranking = {
      ordering, scores,         mutable_column(planes, 0, 0), mutable_column(planes, 0, 1),
      NULL,     group_gradients};
  return visit_groups(&ranking);
}

bool ndcg(Ordering *ordering, const double *scores, double all_weight, double *value) {
  TRY(prepare_groups(ordering));
  const double *ideal = ordering->ideal_gains;
  Ranking ranking = {
      ordering, scores, NULL, NULL, ordering->ideal_gains + ordering->group_count, discounted_gain};
  TRY(visit_groups(&ranking));
  enum { GAINED, WEIGHT, SUMS };
  int64_t sums[SUMS] = {0};
  double scale = sum_scale(exponent_field(all_weight), 1);
  for (int64_t group = 0; group < ordering->group_count; group++) {
    double weight = row_weight(ordering->set, ordering->by_group[ordering->group_start[group]]);
    double share = ideal[group] > 0 ? ranking.results[group] / ideal[group] : 1;
    sums[GAINED] += to_fine(weight * share, scale, false);
    sums[WEIGHT] += to_fine(weight, scale, false);
  }
  TRY(cluster_sum(ordering->job, sums, SUMS));
  *value = (double)sums[GAINED] / (double)sums[WEIGHT];
  return true;
}
