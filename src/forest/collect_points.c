// A leaf's points are evenly spaced quantiles of its weighted labels, from a random start. There is
// one for each draw, so without weights they are the labels themselves, up to MOST_POINTS.
#include "collect_points.h"

#include "../base/parallel.h"
#include "../base/sort.h"

enum { MOST_POINTS = UINT8_MAX };

typedef struct {
  int32_t row;
  int32_t rank;
} RankedRow;

typedef struct {
  int64_t mass;
  int64_t passed;
  int64_t start;  // of its points
  int32_t draws;
  int32_t emitted;
  int32_t first_rank;
  bool varies;
} Tally;

typedef struct {
  const Forest *forest;
  const Dataset *set;
  Points *points;
  int64_t targets;
  double weight_scale;
  RankedRow *ranked;  // [target][row] by label
  int64_t *observed;  // [target]

  const PackedTree *trees;  // those in hand
  const int32_t *leaves;    // [tree][row]; null for the leaf of all the rows
  int64_t *starts;          // [tree] of its points
  Tally *tallies;           // [thread][most_leaves]
  int64_t most_leaves;
} Collector;

static bool rank_labels(Collector *collector) {
  Job *job = collector->forest->job;
  Points *points = collector->points;
  int64_t rows = collector->set->table.rows;
  KeyedRow *keyed = NULL;
  RESERVE(job, keyed, 2 * rows);
  RESERVE(job, collector->ranked, collector->targets * rows);
  RESERVE(job, collector->observed, collector->targets);
  RESERVE(job, points->value_count, points->value_count_length = collector->targets);
  for (int64_t target = 0; target < collector->targets; target++) {
    const double *labels = matrix_column(&collector->set->labels, 0, target);
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++) {
      if (!isnan(labels[row])) keyed[count++] = (KeyedRow){key_of(labels[row]), row};
    }
    sort_rows(keyed, keyed + rows, count);
    RESERVE(job, points->values, points->values_length + count);
    int32_t distinct = 0;
    for (int64_t i = 0; i < count; i++) {
      if (i == 0 || keyed[i].key != keyed[i - 1].key) {
        points->values[points->values_length + distinct++] = number_of(keyed[i].key);
      }
      collector->ranked[target * rows + i] = (RankedRow){(int32_t)keyed[i].row, distinct - 1};
    }
    points->values_length += points->value_count[target] = distinct;
    collector->observed[target] = count;
    TRY(job_poll(job));
  }
  job_free(job, keyed);
  return true;
}

typedef struct {
  int32_t leaf;  // in its tree
  int32_t draws;
  int64_t mass;
} Member;

static inline Member member_of(const Collector *collector, int64_t tree, int64_t row) {
  const PackedTree *own = &collector->trees[tree];
  Member member = {0, 1, to_fine(row_weight(collector->set, row), collector->weight_scale, true)};
  if (!collector->leaves) return member;
  member.leaf = collector->leaves[tree * collector->set->table.rows + row] - own->first_leaf;
  member.draws = row_draws(&collector->forest->forest_training.bag, own->row_key, row);
  member.mass *= member.draws;
  return member;
}

static Tally *tally_leaves(const Collector *collector, int64_t tree, int64_t target,
                           int32_t thread) {
  Tally *tallies = collector->tallies + thread * collector->most_leaves;
  const RankedRow *ranked = collector->ranked + target * collector->set->table.rows;
  CLEAR(tallies, collector->trees[tree].leaves);
  for (int64_t i = 0; i < collector->observed[target]; i++) {
    Member member = member_of(collector, tree, ranked[i].row);
    if (member.draws == 0) continue;
    Tally *tally = &tallies[member.leaf];
    if (tally->draws == 0) tally->first_rank = ranked[i].rank;
    tally->varies = ranked[i].rank != tally->first_rank;
    tally->draws = (int32_t)min_i64(tally->draws + member.draws, MOST_POINTS);
    tally->mass += member.mass;
  }
  return tallies;
}

static uint8_t *tree_sizes(const Collector *collector, int64_t tree) {
  return collector->points->size + collector->trees[tree].first_leaf * collector->targets;
}

static void size_tree(void *context, int64_t tree, int32_t thread) {
  const Collector *collector = context;
  int64_t total = 0;
  for (int64_t target = 0; target < collector->targets; target++) {
    const Tally *tallies = tally_leaves(collector, tree, target, thread);
    for (int64_t leaf = 0; leaf < collector->trees[tree].leaves; leaf++) {
      uint8_t size =
          (uint8_t)(tallies[leaf].varies ? tallies[leaf].draws : tallies[leaf].draws > 0);
      total += tree_sizes(collector, tree)[leaf * collector->targets + target] = size;
    }
  }
  collector->starts[tree] = total;
}

static void fill_target(const Collector *collector, int64_t tree, int64_t target, Tally *tallies) {
  const uint8_t *sizes = tree_sizes(collector, tree);
  const RankedRow *ranked = collector->ranked + target * collector->set->table.rows;
  uint64_t key = hash_with(collector->trees[tree].row_key, UINT64_MAX - FOR_POINTS);
  for (int64_t i = 0; i < collector->observed[target]; i++) {
    Member member = member_of(collector, tree, ranked[i].row);
    if (member.draws == 0) continue;
    Tally *tally = &tallies[member.leaf];
    tally->passed += member.mass;
    double offset = ((double)(hash_with(key, (uint64_t)member.leaf) >> 48) + 0.5) / 65536;
    double size = sizes[member.leaf * collector->targets + target];
    while ((tally->emitted + offset) * (double)tally->mass < (double)tally->passed * size) {
      collector->points->rank[tally->start + tally->emitted++] = ranked[i].rank;
    }
  }
}

static void fill_tree(void *context, int64_t tree, int32_t thread) {
  const Collector *collector = context;
  const uint8_t *sizes = tree_sizes(collector, tree);
  for (int64_t target = 0; target < collector->targets; target++) {
    Tally *tallies = tally_leaves(collector, tree, target, thread);
    for (int64_t leaf = 0, start = collector->starts[tree]; leaf < collector->trees[tree].leaves;
         leaf++) {
      for (int64_t t = 0; t < collector->targets; t++) {
        if (t == target) tallies[leaf].start = start;
        start += sizes[leaf * collector->targets + t];
      }
    }
    fill_target(collector, tree, target, tallies);
  }
}

static bool collect_trees(Collector *collector, int64_t trees) {
  Job *job = collector->forest->job;
  Points *points = collector->points;
  double cells = 10.0 * (double)(trees * collector->targets * collector->set->table.rows);
  RESERVE(job, collector->starts, trees);
  TRY(parallel_for_long(job, trees, cells, size_tree, collector));
  for (int64_t tree = 0; tree < trees; tree++) {
    int64_t count = collector->starts[tree];
    collector->starts[tree] = points->rank_length;
    points->rank_length += count;
  }
  RESERVE(job, points->rank, points->rank_length);
  return parallel_for_long(job, trees, 2 * cells, fill_tree, collector);
}

bool collect_points(const Forest *forest, const Predictor *predictor, Points *points) {
  Job *job = forest->job;
  const Dataset *set = &forest->training.sets[TRAINING_SET];
  Collector collector = {.forest = forest,
                         .set = set,
                         .points = points,
                         .targets = predictor->outputs,
                         .weight_scale = forest_weight_scale(forest, 1)};
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    collector.most_leaves = max_i64(collector.most_leaves, predictor->trees[t].leaves);
  }
  int64_t rows = set->table.rows, leaf_count = predictor->value_count / predictor->width;
  int64_t at_once = min_i64(max_i64(LEAF_CELLS / rows, job->threads), predictor->tree_count);
  int32_t *leaves = NULL;
  TRY(rank_labels(&collector));
  RESERVE(job, leaves, rows * at_once);
  RESERVE(job, collector.tallies, collector.most_leaves * job->threads);
  RESERVE(job, points->size, points->size_length = (leaf_count + 1) * collector.targets);
  for (int64_t first = 0; first < predictor->tree_count; first += at_once) {
    Predictor some = *predictor;
    some.numbers_leaves = true;
    some.tree_count = (int32_t)min_i64(at_once, predictor->tree_count - first);
    collector.trees = some.trees += first;
    collector.leaves = leaves;
    MutableView out = {leaves, ELEMENT_I32, shape_matrix(rows, some.tree_count)};
    TRY(forest->backend->predict(job, forest->device, &some, set, out));
    TRY(collect_trees(&collector, some.tree_count));
  }
  job_free(job, leaves);
  const PackedTree all_rows = {.first_leaf = (int32_t)leaf_count, .leaves = 1};
  collector.trees = &all_rows;
  collector.leaves = NULL;
  return collect_trees(&collector, 1);
}
