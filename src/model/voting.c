#include "voting.h"

#include "../base/parallel.h"

enum { TASK_ROWS = 64, PREFETCH_AHEAD = 8 };

// What one tree's points weigh together.
#define TREE_MASS (1LL << 31)

typedef struct {
  const Voting *voting;
  Table table;
  View labels;
  MutableView out;  // the table's rows

  int64_t *starts;  // [leaf][target] of its points, and the total
  int64_t all_rows_leaf;
  int32_t *leaves;  // [tree][row]
  int64_t most_values;
  int64_t *masses;   // [thread][value]; zero between rows
  uint32_t *massed;  // [thread] the set of values that have any
  int64_t *ranges;   // [thread][tree][2] of points
  bool *is_damaged;  // [thread]
} Count;

static void average_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Count *count = context;
  const Predictor *predictor = count->voting->predictor;
  for (int64_t row = task * TASK_ROWS; row < min_i64((task + 1) * TASK_ROWS, count->table.rows);
       row++) {
    int32_t trees = predictor->tree_count;
    for (int32_t t = 0; t < predictor->tree_count && predictor->bag_rate > 0; t++) {
      trees -= skips_row(predictor, &predictor->trees[t], row);
    }
    for (int32_t k = 0; k < predictor->outputs; k++) {
      double *mean = mutable_column(&count->out, row, k);
      *mean = trees > 0 ? *mean / trees : (double)NAN;
    }
  }
}

static bool check_points(Count *count) {
  Job *job = count->voting->job;
  const PointsView *points = &count->voting->points;
  const Predictor *predictor = count->voting->predictor;
  int64_t targets = predictor->outputs, values = 0, sets = points->size_length;
  TRY(model_requires(job,
                     points->value_count_length == targets &&
                         points->level_length == targets * count->voting->level_count &&
                         sets % targets == 0 && sets > predictor->value_count,
                     "points"));
  for (int64_t target = 0; target < targets; target++) {
    TRY(model_requires(job,
                       points->value_count[target] > 0 && points->size[sets - targets + target] > 0,
                       "points"));
    values += points->value_count[target];
    count->most_values = max_i64(count->most_values, round_up(points->value_count[target], 512));
  }
  RESERVE(job, count->starts, sets + 1);
  count->starts[0] = 0;
  for (int64_t i = 0; i < sets; i++) count->starts[i + 1] = count->starts[i] + points->size[i];
  count->all_rows_leaf = sets / targets - 1;
  return model_requires(
      job, values == points->values_length && count->starts[sets] == points->rank_length, "points");
}

// Lists where the points of a row's leaves lie, and returns how many leaves have any.
static int64_t list_leaves(const Count *count, int64_t row, int64_t target, int64_t *ranges) {
  const Predictor *predictor = count->voting->predictor;
  int64_t listed = 0, voters = 0;
  for (int64_t t = 0; t <= predictor->tree_count; t++) {
    if (t == predictor->tree_count && (listed > 0 || voters == 0)) break;
    int64_t leaf = t < predictor->tree_count ? count->leaves[t * count->table.rows + row]
                                             : count->all_rows_leaf;
    if (leaf == NONE) continue;
    voters++;
    COPY(ranges + 2 * listed, count->starts + leaf * predictor->outputs + target, 2);
    listed += ranges[2 * listed + 1] > ranges[2 * listed];
  }
  return listed;
}

// Returns the total, or NONE for a damaged rank.
static int64_t add_points(const PointsView *points, const int64_t *ranges, int64_t listed,
                          uint32_t values, int64_t *masses, uint32_t *massed) {
  int64_t total = 0;
  for (int64_t i = 0; i < listed; i++) {
    __builtin_prefetch(points->rank + ranges[2 * min_i64(i + PREFETCH_AHEAD, listed - 1)]);
    int64_t begin = ranges[2 * i], end = ranges[2 * i + 1];
    int64_t mass = (uint32_t)TREE_MASS / (uint32_t)(end - begin);
    total += mass * (end - begin);
    for (int64_t point = begin; point < end; point++) {
      uint32_t rank = (uint32_t)points->rank[point];
      if (rank >= values) return NONE;
      masses[rank] += mass;
      set_add(massed, rank);
    }
  }
  return total;
}

// A row's masses, which are cleared as they are read in the order of their values.
typedef struct {
  int64_t *masses;
  uint32_t *massed;
  int64_t total;
  int64_t passed;
  int64_t word;
} Spread;

static inline int64_t next_rank(Spread *spread) {
  while (spread->massed[spread->word] == 0) spread->word++;
  uint32_t *bits = &spread->massed[spread->word];
  int64_t rank = 32 * spread->word + __builtin_ctz(*bits);
  *bits &= *bits - 1;
  spread->passed += spread->masses[rank];
  spread->masses[rank] = 0;
  return rank;
}

// Each quantile is the least value at which the running mass reaches its level, so none cross.
static void read_quantiles(const Count *count, int64_t row, int64_t target, const double *values,
                           Spread spread) {
  int64_t column = target * count->voting->level_count, end = column + count->voting->level_count;
  const double *levels = count->voting->points.level;
  while (spread.passed < spread.total) {
    int64_t rank = next_rank(&spread);
    for (; column < end && (double)spread.passed >= levels[column] * (double)spread.total;
         column++) {
      *mutable_column(&count->out, row, column) = values[rank];
    }
  }
  for (; column < end; column++) *mutable_column(&count->out, row, column) = NAN;
}

// A label that ties with some points lies at a random place among them.
static void rank_label(const Count *count, int64_t row, int64_t target, const double *values,
                       Spread spread) {
  uint64_t number = (uint64_t)(count->table.skipped + row);
  double label = *matrix_column(&count->labels, (int64_t)number, target);
  int64_t below = 0, through = 0;
  while (spread.passed < spread.total) {
    double value = values[next_rank(&spread)];
    below = value < label ? spread.passed : below;
    through = value <= label ? spread.passed : through;
  }
  double place = (double)(hash_with(purpose_key(0, FOR_POINTS), number) >> 11) / (double)EVERY_ROW;
  *mutable_column(&count->out, row, target) =
      spread.total == 0 || isnan(label)
          ? (double)NAN
          : ((double)below + place * (double)(through - below)) / (double)spread.total;
}

static bool count_row(const Count *count, int64_t row, int64_t target, const double *values,
                      int32_t thread) {
  const Voting *voting = count->voting;
  Spread spread = {.masses = count->masses + thread * count->most_values,
                   .massed = count->massed + thread * count->most_values / 32};
  int64_t *ranges = count->ranges + 2 * (voting->predictor->tree_count + 1LL) * thread;
  spread.total =
      add_points(&voting->points, ranges, list_leaves(count, row, target, ranges),
                 (uint32_t)voting->points.value_count[target], spread.masses, spread.massed);
  (voting->ranks_labels ? rank_label : read_quantiles)(count, row, target, values, spread);
  return spread.total != NONE;
}

static void count_rows(void *context, int64_t task, int32_t thread) {
  const Count *count = context;
  const PointsView *points = &count->voting->points;
  const double *values = points->values;
  for (int64_t target = 0; target < points->value_count_length; target++) {
    for (int64_t row = task * TASK_ROWS; row < min_i64((task + 1) * TASK_ROWS, count->table.rows);
         row++) {
      if (count->is_damaged[thread]) return;
      if (!count_row(count, row, target, values, thread)) count->is_damaged[thread] = true;
    }
    values += points->value_count[target];
  }
}

static bool vote_quantiles(Count *count, const Dataset *rows, MutableView out) {
  const Voting *voting = count->voting;
  Job *job = voting->job;
  Predictor predictor = *voting->predictor;
  predictor.numbers_leaves = true;
  int64_t trees = predictor.tree_count, threads = job->threads;
  int64_t at_once = clamp_i64(LEAF_CELLS / trees, 1, rows->table.rows);
  TRY(check_points(count));
  RESERVE(job, count->leaves, at_once * trees);
  RESERVE(job, count->ranges, 2 * (trees + 1) * threads);
  RESERVE(job, count->masses, count->most_values * threads);
  RESERVE(job, count->massed, count->most_values / 32 * threads);
  RESERVE(job, count->is_damaged, threads);
  CLEAR(count->masses, count->most_values * threads);
  CLEAR(count->massed, count->most_values / 32 * threads);
  CLEAR(count->is_damaged, threads);
  for (int64_t first = 0; first < rows->table.rows; first += at_once) {
    Dataset some = {.table = table_slice(rows->table, first, at_once)};
    count->table = some.table;
    count->out = out;
    count->out.shape = shape_range(out.shape, 0, first, first + some.table.rows);
    MutableView leaves = {count->leaves, ELEMENT_I32, shape_matrix(some.table.rows, trees)};
    TRY(voting->predict(job, voting->device, &predictor, &some, leaves));
    TRY(parallel_for_long(job, divide_up(some.table.rows, TASK_ROWS),
                          20 * (double)(some.table.rows * trees * predictor.outputs), count_rows,
                          count));
    for (int64_t t = 0; t < threads; t++) TRY(model_requires(job, !count->is_damaged[t], "points"));
  }
  return true;
}

bool average_votes(const Voting *voting, const Dataset *rows, MutableView out) {
  Count count = {.voting = voting, .table = rows->table, .out = out};
  const Predictor *predictor = voting->predictor;
  double steps = predictor->outputs + (predictor->bag_rate > 0 ? predictor->tree_count : 0);
  return parallel_for_long(voting->job, divide_up(rows->table.rows, TASK_ROWS),
                           steps * (double)rows->table.rows, average_rows, &count);
}

bool forest_vote(const Voting *voting, const Dataset *rows, MutableView out) {
  Count count = {.voting = voting, .labels = rows->labels};
  if (voting->level_count > 0) return vote_quantiles(&count, rows, out);
  return voting->predict(voting->job, voting->device, voting->predictor, rows, out) &&
         average_votes(voting, rows, out);
}
