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
  int64_t *masses;     // [thread][value]; zero between rows
  uint32_t *has_mass;  // [thread] the set of values that have any
  int64_t *ranges;     // [thread][tree][2] of points
  bool *is_damaged;    // [thread]
} VotingWork;

static void average_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const VotingWork *work = context;
  const Predictor *predictor = work->voting->predictor;
  for (int64_t row = task * TASK_ROWS; row < min_i64((task + 1) * TASK_ROWS, work->table.rows);
       row++) {
    int32_t trees = predictor->tree_count;
    for (int32_t t = 0; t < predictor->tree_count && predictor->bag_rate > 0; t++) {
      trees -= skips_row(predictor, &predictor->trees[t], row);
    }
    for (int32_t k = 0; k < predictor->outputs; k++) {
      double *mean = mutable_column(&work->out, row, k);
      *mean = trees > 0 ? *mean / trees : (double)NAN;
    }
  }
}

static bool check_points(VotingWork *work) {
  Job *job = work->voting->job;
  const PointsView *points = &work->voting->points;
  const Predictor *predictor = work->voting->predictor;
  int64_t targets = predictor->outputs, values = 0, sets = points->size_length;
  TRY(model_requires(
      job,
      points->value_count_length == targets &&
          (work->voting->times || points->level_length == targets * work->voting->level_count) &&
          sets % targets == 0 && sets > predictor->value_count,
      "points"));
  for (int64_t target = 0; target < targets; target++) {
    TRY(model_requires(job,
                       points->value_count[target] > 0 && points->size[sets - targets + target] > 0,
                       "points"));
    values += points->value_count[target];
    work->most_values = max_i64(work->most_values, round_up(points->value_count[target], 512));
  }
  RESERVE(job, work->starts, sets + 1);
  work->starts[0] = 0;
  for (int64_t i = 0; i < sets; i++) work->starts[i + 1] = work->starts[i] + points->size[i];
  work->all_rows_leaf = sets / targets - 1;
  return model_requires(
      job, values == points->values_length && work->starts[sets] == points->rank_length, "points");
}

// Lists where the points of a row's leaves lie, and returns how many leaves have any.
static int64_t list_leaves(const VotingWork *work, int64_t row, int64_t target, int64_t *ranges) {
  const Predictor *predictor = work->voting->predictor;
  int64_t listed = 0, voters = 0;
  for (int64_t t = 0; t <= predictor->tree_count; t++) {
    if (t == predictor->tree_count && (listed > 0 || voters == 0)) break;
    int64_t leaf =
        t < predictor->tree_count ? work->leaves[t * work->table.rows + row] : work->all_rows_leaf;
    if (leaf == NONE) continue;
    voters++;
    COPY(ranges + 2 * listed, work->starts + leaf * predictor->outputs + target, 2);
    listed += ranges[2 * listed + 1] > ranges[2 * listed];
  }
  return listed;
}

// Returns the total, or NONE for a damaged rank.
static int64_t add_points(const PointsView *points, const int64_t *ranges, int64_t listed,
                          uint32_t values, int64_t *masses, uint32_t *has_mass) {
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
      set_add(has_mass, rank);
    }
  }
  return total;
}

// A row's masses, which are cleared as they are read in the order of their values.
typedef struct {
  int64_t *masses;
  uint32_t *has_mass;
  int64_t total;
  int64_t passed;
  int64_t word;
} Distribution;

static inline int64_t next_rank(Distribution *distribution) {
  while (distribution->has_mass[distribution->word] == 0) distribution->word++;
  uint32_t *bits = &distribution->has_mass[distribution->word];
  int64_t rank = 32 * distribution->word + __builtin_ctz(*bits);
  *bits &= *bits - 1;
  distribution->passed += distribution->masses[rank];
  distribution->masses[rank] = 0;
  return rank;
}

// Each quantile is the least value at which the running mass reaches its level, so none cross.
static void read_quantiles(const VotingWork *work, int64_t row, int64_t target,
                           const double *values, Distribution distribution) {
  int64_t column = target * work->voting->level_count, end = column + work->voting->level_count;
  const double *levels = work->voting->points.level;
  while (distribution.passed < distribution.total) {
    int64_t rank = next_rank(&distribution);
    for (;
         column < end && (double)distribution.passed >= levels[column] * (double)distribution.total;
         column++) {
      *mutable_column(&work->out, row, column) = values[rank];
    }
  }
  for (; column < end; column++) *mutable_column(&work->out, row, column) = NAN;
}

// Kaplan and Meier's estimate. An even rank is an event, and the next is censored at its time.
static void read_survival(const VotingWork *work, int64_t row, int64_t target, const double *values,
                          Distribution distribution) {
  int64_t count = work->voting->level_count, read = 0;
  double survival = 1;
  while (distribution.passed < distribution.total) {
    int64_t at_risk = distribution.total - distribution.passed, rank = next_rank(&distribution);
    while (read < count && work->voting->times[read] < values[rank])
      *mutable_column(&work->out, row, target * count + read++) = survival;
    if (rank % 2 == 0)
      survival *= (double)(distribution.total - distribution.passed) / (double)at_risk;
  }
  while (read < count) *mutable_column(&work->out, row, target * count + read++) = survival;
}

// A label that ties with some points lies at a random point among them.
static void rank_label(const VotingWork *work, int64_t row, int64_t target, const double *values,
                       Distribution distribution) {
  uint64_t number = (uint64_t)(work->table.skipped + row);
  double label = *matrix_column(&work->labels, (int64_t)number, target);
  int64_t below = 0, through = 0;
  while (distribution.passed < distribution.total) {
    double value = values[next_rank(&distribution)];
    below = value < label ? distribution.passed : below;
    through = value <= label ? distribution.passed : through;
  }
  double offset = (double)(hash_with(purpose_key(0, FOR_POINTS), number) >> 11) / (double)EVERY_ROW;
  *mutable_column(&work->out, row, target) =
      distribution.total == 0 || isnan(label)
          ? (double)NAN
          : ((double)below + offset * (double)(through - below)) / (double)distribution.total;
}

static bool vote_row(const VotingWork *work, int64_t row, int64_t target, const double *values,
                     int32_t thread) {
  const Voting *voting = work->voting;
  Distribution distribution = {.masses = work->masses + thread * work->most_values,
                               .has_mass = work->has_mass + thread * work->most_values / 32};
  int64_t *ranges = work->ranges + 2 * (voting->predictor->tree_count + 1LL) * thread;
  distribution.total = add_points(&voting->points, ranges, list_leaves(work, row, target, ranges),
                                  (uint32_t)voting->points.value_count[target], distribution.masses,
                                  distribution.has_mass);
  (voting->times          ? read_survival
   : voting->ranks_labels ? rank_label
                          : read_quantiles)(work, row, target, values, distribution);
  return distribution.total != NONE;
}

static void vote_rows(void *context, int64_t task, int32_t thread) {
  const VotingWork *work = context;
  const PointsView *points = &work->voting->points;
  const double *values = points->values;
  for (int64_t target = 0; target < points->value_count_length; target++) {
    for (int64_t row = task * TASK_ROWS; row < min_i64((task + 1) * TASK_ROWS, work->table.rows);
         row++) {
      if (work->is_damaged[thread]) return;
      if (!vote_row(work, row, target, values, thread)) work->is_damaged[thread] = true;
    }
    values += points->value_count[target];
  }
}

static bool vote_quantiles(VotingWork *work, const Dataset *rows, MutableView out) {
  const Voting *voting = work->voting;
  Job *job = voting->job;
  Predictor predictor = *voting->predictor;
  predictor.numbers_leaves = true;
  int64_t trees = predictor.tree_count, threads = job->threads;
  int64_t at_once = clamp_i64(LEAF_CELLS / trees, 1, rows->table.rows);
  TRY(check_points(work));
  RESERVE(job, work->leaves, at_once * trees);
  RESERVE(job, work->ranges, 2 * (trees + 1) * threads);
  RESERVE(job, work->masses, work->most_values * threads);
  RESERVE(job, work->has_mass, work->most_values / 32 * threads);
  RESERVE(job, work->is_damaged, threads);
  CLEAR(work->masses, work->most_values * threads);
  CLEAR(work->has_mass, work->most_values / 32 * threads);
  CLEAR(work->is_damaged, threads);
  for (int64_t first = 0; first < rows->table.rows; first += at_once) {
    Dataset some = {.table = table_slice(rows->table, first, at_once)};
    work->table = some.table;
    work->out = out;
    work->out.shape = shape_range(out.shape, 0, first, first + some.table.rows);
    MutableView leaves = {work->leaves, ELEMENT_I32, shape_matrix(some.table.rows, trees)};
    TRY(voting->predict(job, voting->device, &predictor, &some, leaves));
    TRY(parallel_for_long(job, divide_up(some.table.rows, TASK_ROWS),
                          20 * (double)(some.table.rows * trees * predictor.outputs), vote_rows,
                          work));
    for (int64_t t = 0; t < threads; t++) TRY(model_requires(job, !work->is_damaged[t], "points"));
  }
  return true;
}

bool average_votes(const Voting *voting, const Dataset *rows, MutableView out) {
  VotingWork work = {.voting = voting, .table = rows->table, .out = out};
  const Predictor *predictor = voting->predictor;
  double steps = predictor->outputs + (predictor->bag_rate > 0 ? predictor->tree_count : 0);
  return parallel_for_long(voting->job, divide_up(rows->table.rows, TASK_ROWS),
                           steps * (double)rows->table.rows, average_rows, &work);
}

bool forest_vote(const Voting *voting, const Dataset *rows, MutableView out) {
  VotingWork work = {.voting = voting, .labels = rows->labels};
  if (voting->level_count > 0) return vote_quantiles(&work, rows, out);
  return voting->predict(voting->job, voting->device, voting->predictor, rows, out) &&
         average_votes(voting, rows, out);
}
