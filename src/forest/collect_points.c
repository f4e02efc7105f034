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
} LeafTotals;

typedef struct {
  const Forest *forest;
  const Dataset *set;
  Points *points;
  int64_t targets;
  double weight_scale;
  RankedRow *ranked;  // [target][row] by label
  int64_t *observed;  // [target]

  const PackedTree *trees;  // the current ones
  const int32_t *leaves;    // [tree][row]; null for the leaf of all the rows
  int64_t *starts;          // [tree] of its points
  LeafTotals *totals;       // [thread][most_leaves]
  int64_t most_leaves;
} PointsWork;

static bool rank_labels(PointsWork *work) {
  Job *job = work->forest->job;
  Points *points = work->points;
  int64_t rows = work->set->table.rows;
  KeyedRow *keyed = NULL;
  RESERVE(job, keyed, 2 * rows);
  RESERVE(job, work->ranked, work->targets * rows);
  RESERVE(job, work->observed, work->targets);
  RESERVE(job, points->value_count, points->value_count_length = work->targets);
  for (int64_t target = 0; target < work->targets; target++) {
    const double *labels = matrix_column(&work->set->labels, 0, target);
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
      work->ranked[target * rows + i] = (RankedRow){(int32_t)keyed[i].row, distinct - 1};
    }
    points->values_length += points->value_count[target] = distinct;
    work->observed[target] = count;
    TRY(job_poll(job));
  }
  job_free(job, keyed);
  return true;
}

typedef struct {
  int32_t leaf;  // in its tree
  int32_t draws;
  int64_t mass;
} RowInLeaf;

static inline RowInLeaf row_in_leaf(const PointsWork *work, int64_t tree, int64_t row) {
  const PackedTree *own = &work->trees[tree];
  RowInLeaf in_leaf = {0, 1, to_fine(row_weight(work->set, row), work->weight_scale, true)};
  if (!work->leaves) return in_leaf;
  in_leaf.leaf = work->leaves[tree * work->set->table.rows + row] - own->first_leaf;
  in_leaf.draws = row_draws(&work->forest->forest_training.bag, own->row_key, row);
  in_leaf.mass *= in_leaf.draws;
  return in_leaf;
}

static LeafTotals *sum_leaves(const PointsWork *work, int64_t tree, int64_t target,
                              int32_t thread) {
  LeafTotals *totals = work->totals + thread * work->most_leaves;
  const RankedRow *ranked = work->ranked + target * work->set->table.rows;
  CLEAR(totals, work->trees[tree].leaves);
  for (int64_t i = 0; i < work->observed[target]; i++) {
    RowInLeaf in_leaf = row_in_leaf(work, tree, ranked[i].row);
    if (in_leaf.draws == 0) continue;
    LeafTotals *own = &totals[in_leaf.leaf];
    if (own->draws == 0) own->first_rank = ranked[i].rank;
    own->varies = ranked[i].rank != own->first_rank;
    own->draws = (int32_t)min_i64(own->draws + in_leaf.draws, MOST_POINTS);
    own->mass += in_leaf.mass;
  }
  return totals;
}

static uint8_t *tree_sizes(const PointsWork *work, int64_t tree) {
  return work->points->size + work->trees[tree].first_leaf * work->targets;
}

static void size_tree(void *context, int64_t tree, int32_t thread) {
  const PointsWork *work = context;
  int64_t total = 0;
  for (int64_t target = 0; target < work->targets; target++) {
    const LeafTotals *totals = sum_leaves(work, tree, target, thread);
    for (int64_t leaf = 0; leaf < work->trees[tree].leaves; leaf++) {
      uint8_t size = (uint8_t)(totals[leaf].varies ? totals[leaf].draws : totals[leaf].draws > 0);
      total += tree_sizes(work, tree)[leaf * work->targets + target] = size;
    }
  }
  work->starts[tree] = total;
}

static void fill_target(const PointsWork *work, int64_t tree, int64_t target, LeafTotals *totals) {
  const uint8_t *sizes = tree_sizes(work, tree);
  const RankedRow *ranked = work->ranked + target * work->set->table.rows;
  uint64_t key = hash_with(work->trees[tree].row_key, UINT64_MAX - FOR_POINTS);
  for (int64_t i = 0; i < work->observed[target]; i++) {
    RowInLeaf in_leaf = row_in_leaf(work, tree, ranked[i].row);
    if (in_leaf.draws == 0) continue;
    LeafTotals *own = &totals[in_leaf.leaf];
    own->passed += in_leaf.mass;
    double offset = ((double)(hash_with(key, (uint64_t)in_leaf.leaf) >> 48) + 0.5) / 65536;
    double size = sizes[in_leaf.leaf * work->targets + target];
    while ((own->emitted + offset) * (double)own->mass < (double)own->passed * size) {
      work->points->rank[own->start + own->emitted++] = ranked[i].rank;
    }
  }
}

static void fill_tree(void *context, int64_t tree, int32_t thread) {
  const PointsWork *work = context;
  const uint8_t *sizes = tree_sizes(work, tree);
  for (int64_t target = 0; target < work->targets; target++) {
    LeafTotals *totals = sum_leaves(work, tree, target, thread);
    for (int64_t leaf = 0, start = work->starts[tree]; leaf < work->trees[tree].leaves; leaf++) {
      for (int64_t t = 0; t < work->targets; t++) {
        if (t == target) totals[leaf].start = start;
        start += sizes[leaf * work->targets + t];
      }
    }
    fill_target(work, tree, target, totals);
  }
}

static bool collect_trees(PointsWork *work, int64_t trees) {
  Job *job = work->forest->job;
  Points *points = work->points;
  double cells = 10.0 * (double)(trees * work->targets * work->set->table.rows);
  RESERVE(job, work->starts, trees);
  TRY(parallel_for_long(job, trees, cells, size_tree, work));
  for (int64_t tree = 0; tree < trees; tree++) {
    int64_t count = work->starts[tree];
    work->starts[tree] = points->rank_length;
    points->rank_length += count;
  }
  RESERVE(job, points->rank, points->rank_length);
  return parallel_for_long(job, trees, 2 * cells, fill_tree, work);
}

bool collect_points(const Forest *forest, const Predictor *predictor, Points *points) {
  Job *job = forest->job;
  const Dataset *set = &forest->training.sets[TRAINING_SET];
  PointsWork work = {.forest = forest,
                     .set = set,
                     .points = points,
                     .targets = predictor->outputs,
                     .weight_scale = forest_weight_scale(forest, 1)};
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    work.most_leaves = max_i64(work.most_leaves, predictor->trees[t].leaves);
  }
  int64_t rows = set->table.rows, leaf_count = predictor->value_count / predictor->width;
  int64_t at_once = min_i64(max_i64(LEAF_CELLS / rows, job->threads), predictor->tree_count);
  int32_t *leaves = NULL;
  TRY(rank_labels(&work));
  RESERVE(job, leaves, rows * at_once);
  RESERVE(job, work.totals, work.most_leaves * job->threads);
  RESERVE(job, points->size, points->size_length = (leaf_count + 1) * work.targets);
  for (int64_t first = 0; first < predictor->tree_count; first += at_once) {
    Predictor some = *predictor;
    some.numbers_leaves = true;
    some.tree_count = (int32_t)min_i64(at_once, predictor->tree_count - first);
    work.trees = some.trees += first;
    work.leaves = leaves;
    MutableView out = {leaves, ELEMENT_I32, shape_matrix(rows, some.tree_count)};
    TRY(forest->backend->predict(job, forest->device, &some, set, out));
    TRY(collect_trees(&work, some.tree_count));
  }
  job_free(job, leaves);
  const PackedTree all_rows = {.first_leaf = (int32_t)leaf_count, .leaves = 1};
  work.trees = &all_rows;
  work.leaves = NULL;
  return collect_trees(&work, 1);
}
