#include "grow.h"

#include "../maths/growth.h"
#include "best_first.h"

static int32_t add_node(TreeGrower *grower, int32_t tree, int32_t parent, uint64_t path_key) {
  grower->nodes[grower->node_count] =
      (TreeNode){.tree = tree,
                 .depth = parent == NONE ? 0 : grower->nodes[parent].depth + 1,
                 .parent = parent,
                 .left = NONE,
                 .slot = NONE,
                 .path_key = path_key,
                 .split = no_split()};
  return grower->node_count++;
}

static bool has_room_below(const TreeGrower *grower, const TreeNode *node) {
  return node->depth + 1 < grower->training->max_depth;
}

// Whether the grower searches a child. In a forest, its share of the weight tells how many rows to
// expect; a wrong guess changes only the time.
static bool child_may_split(const TreeGrower *grower, const TreeNode *node, int32_t side) {
  const double *weight = node->split.weight;
  if (!has_room_below(grower, node)) return false;
  if (grower->training->forest) {
    return weight[side] / (weight[0] + weight[1]) * node->rows > grower->capacity.subtree_rows;
  }
  return child_can_split(&node->split, side, node->rows, grower->training->min_n,
                         grower->batch->penalty.min_child_weight, grower->training->shape.outputs);
}

static int32_t children_to_search(const TreeGrower *grower, const TreeNode *node) {
  return child_may_split(grower, node, 0) + child_may_split(grower, node, 1);
}

// Whether a root that is yet to be searched, or else the children of a node, are sure to be small.
static bool builds_are_small(const TreeGrower *grower, const TreeNode *node) {
  int64_t most_rows = has_split(node) ? node->rows : grower->training->shards[TRAINING_SET].total;
  // A rank may have no rows of a node, and must still sum its histogram with the others.
  return grower->capacity.small_rows > 0 && most_rows <= grower->capacity.small_rows;
}

static int32_t builds_needed(const TreeGrower *grower, const TreeNode *node) {
  return !has_split(node) || node->slot != NONE ? 1 : children_to_search(grower, node);
}

static int32_t slots_needed(const TreeGrower *grower, const TreeNode *node) {
  return builds_are_small(grower, node) ? 0 : builds_needed(grower, node);
}

// If the pending nodes do not all fit, evicts enough that a step is still worth its pass over the
// rows. The children of an evicted node are both built, which gives the same sums.
static void make_room(TreeGrower *grower) {
  HistCache *cache = &grower->cache;
  int64_t worthwhile = max_i64(2, cache->slots / 4), needed = 0;
  for (int32_t i = grower->pending_count - 1; i >= 0 && needed < worthwhile; i--) {
    needed += slots_needed(grower, &grower->nodes[grower->pending[i]]);
  }
  while (cache->free_count < min_i64(needed, worthwhile)) {
    int32_t evicted = hist_cache_evict(cache);
    if (evicted == NONE) return;
    grower->nodes[evicted].slot = NONE;
    needed++;
  }
}

static NodeHistogram histogram_of(const TreeGrower *grower, int32_t node, int32_t slot,
                                  bool search) {
  const TreeNode *own = &grower->nodes[node];
  uint64_t key = node_column_key(grower->mtry_by == MTRY_BY_NODE, grower->mtry_by == MTRY_BY_LEVEL,
                                 grower->nodes[own->tree].path_key, own->path_key, own->depth);
  return (NodeHistogram){node, slot, search, key};
}

static int32_t add_build(TreeGrower *grower, int32_t node, bool search, bool is_small) {
  Build *build = &grower->builds[grower->step.build_count];
  build->tree = grower->nodes[node].tree;
  build->is_deepest = !has_room_below(grower, &grower->nodes[node]);
  int32_t slot = is_small ? NONE : hist_cache_take(&grower->cache);
  build->nodes[BUILT] = histogram_of(grower, node, slot, search);
  build->nodes[SIBLING] = (NodeHistogram){.node = NONE, .slot = NONE};
  return grower->step.build_count++;
}

// Builds the lighter child and subtracts for the heavier. The hessians are known before any row
// moves, so one pass over the rows can both partition and build.
static void plan_subtraction(TreeGrower *grower, const TreeNode *node, Partition *partition) {
  int32_t light = lighter_side(&node->split), heavy = 1 - light;
  hist_cache_claim(&grower->cache, node->slot);
  int32_t build =
      add_build(grower, node->left + light, child_may_split(grower, node, light), false);
  grower->builds[build].nodes[SIBLING] = histogram_of(grower, node->left + heavy, node->slot, true);
  partition->build[light] = build;
}

static Partition *add_partition(TreeGrower *grower, int32_t id) {
  const TreeNode *node = &grower->nodes[id];
  bool is_factor = grower->training->binning.features[node->split.feature].kind != FEATURE_NUMERIC;
  Partition *partition = &grower->partitions[grower->step.partition_count++];
  *partition = (Partition){.tree = node->tree,
                           .node = id,
                           .left = node->left,
                           .rows = node->own_rows,
                           .feature = node->split.feature,
                           .position = node->split.position,
                           .missing_left = node->split.missing == MISSING_LEFT,
                           .level_set = is_factor ? grower->level_sets + node->level_set : NULL,
                           .build = {NONE, NONE}};
  return partition;
}

static void plan_split(TreeGrower *grower, int32_t id) {
  TreeNode *node = &grower->nodes[id];
  node->left = add_node(grower, node->tree, id, child_path_key(node->path_key, 0));
  add_node(grower, node->tree, id, child_path_key(node->path_key, 1));
  for (int32_t side = 0; side < 2 && grower->training->forest; side++) {
    grower->nodes[node->left + side].is_subtree =
        has_room_below(grower, node) && !child_may_split(grower, node, side);
  }
  const Feature *feature = &grower->training->binning.features[node->split.feature];
  constraints_divide(&grower->constraints, id, node->left, node->split.feature,
                     direction_at(feature->direction, node->split.position));
  Partition *partition = add_partition(grower, id);
  if (node->slot != NONE) {
    plan_subtraction(grower, node, partition);
    return;
  }
  for (int32_t side = 0; side < 2; side++) {
    if (child_may_split(grower, node, side)) {
      partition->build[side] =
          add_build(grower, node->left + side, true, builds_are_small(grower, node));
    }
  }
}

static bool list_sampled_places(TreeGrower *grower) {
  const Training *training = grower->training;
  int64_t count = sampled_places(training);
  if (count == 0) return true;
  RESERVE(grower->job, grower->places, grower->step.build_count * count);
  for (int32_t build = 0; build < grower->step.build_count; build++) {
    if (grower->builds[build].nodes[BUILT].slot == NONE) continue;
    uint64_t key = grower->builds[build].nodes[BUILT].column_key;
    int32_t *places = grower->places + build * count;
    places[0] = 0;
    for (int32_t i = 1; i < count; i++) {
      int32_t column = sampled_column(&training->column_draw, key, i - 1);
      int32_t place = training->binning.features[column].place;
      places[i] = place > 0 && place < training->binning.dense ? place : NONE;
    }
  }
  grower->step.places = grower->places;
  return true;
}

// Takes the newest pending nodes first: a whole level if it fits, else depth first, which frees
// slots soonest.
static bool plan_step(TreeGrower *grower) {
  Job *job = grower->job;
  int64_t most_nodes = grower->node_count + 2 * (int64_t)grower->pending_count;
  if (most_nodes > INT32_MAX) return job_fail(job, "The trees are too large. Lower `tree_depth`.");
  RESERVE(job, grower->nodes, most_nodes);
  TRY(constraints_reserve(job, &grower->constraints, most_nodes));
  RESERVE(job, grower->partitions, grower->pending_count);
  grower->step = (Step){.partitions = grower->partitions, .builds = grower->builds};
  make_room(grower);
  while (grower->pending_count > 0) {
    int32_t id = grower->pending[grower->pending_count - 1];
    const TreeNode *node = &grower->nodes[id];
    if (slots_needed(grower, node) > grower->cache.free_count) break;
    if (grower->step.build_count + builds_needed(grower, node) > MAX_STEP_BUILDS) break;
    grower->pending_count--;
    if (!has_split(node)) {
      add_build(grower, id, true, builds_are_small(grower, node));
    } else {
      plan_split(grower, id);
    }
  }
  grower->step.node_count = grower->node_count;
  return list_sampled_places(grower) &&
         constraints_describe(job, &grower->constraints, &grower->step);
}

static bool accept_split(TreeGrower *grower, int32_t id, int64_t searched_node) {
  const Binning *binning = &grower->training->binning;
  TreeNode *node = &grower->nodes[id];
  Split *split = &node->split;
  *split = grower->step.splits[searched_node];
  split->missing = sends_missing_left(split) ? MISSING_LEFT : MISSING_RIGHT;
  int32_t words = level_set_words(&binning->features[split->feature]);
  if (words > 0) {
    node->level_set = grower->level_words;
    grower->level_words += words;
    RESERVE(grower->job, grower->level_sets, grower->level_words);
    uint32_t *set = grower->level_sets + node->level_set;
    COPY(set, grower->step.level_sets + searched_node * binning->widest_set, words);
    if (split->missing == MISSING_LEFT) set_add(set, MISSING_BIN);
  }
  if (binning->features[split->feature].direction != 0) {
    constraints_keep_middles(&grower->constraints, id, &grower->step, searched_node);
  }
  node->is_split = grower->training->max_leaves == 0;
  if (node->is_split) grower->pending[grower->pending_count++] = id;
  return true;
}

static bool read_search_result(TreeGrower *grower, int32_t build, int32_t which) {
  const NodeHistogram *histogram = &grower->builds[build].nodes[which];
  if (histogram->node == NONE) return true;
  TreeNode *node = &grower->nodes[histogram->node];
  node->rows = grower->built_rows[build];
  node->own_rows = grower->step.built_rows[build];
  if (which == SIBLING) {
    node->rows = grower->nodes[node->parent].rows - node->rows;
    node->own_rows = grower->nodes[node->parent].own_rows - node->own_rows;
  }
  int64_t searched_node = 2 * (int64_t)build + which;
  if (histogram->is_searched && node->rows < grower->training->min_n) {
    // Its draws may still reach `min_n`, and only the back end counts those.
    node->is_subtree = repeating_bag(grower->training) != NULL;
  } else if (histogram->is_searched &&
             split_gains(&grower->step.splits[searched_node], grower->min_gain)) {
    TRY(accept_split(grower, histogram->node, searched_node));
    if (slots_needed(grower, node) > 0 && !grower->step.places) node->slot = histogram->slot;
  }
  if (histogram->slot == NONE) return true;
  if (node->slot == NONE) {
    hist_cache_release(&grower->cache, histogram->slot);
  } else {
    hist_cache_keep(&grower->cache, node->slot, histogram->node);
  }
  return true;
}

static bool read_search_results(TreeGrower *grower) {
  int32_t builds = grower->step.build_count;
  if (builds == 0) return true;
  COPY(grower->built_rows, grower->step.built_rows, builds);
  TRY(cluster_sum_counts(grower->job, (uint32_t *)grower->built_rows, builds) &&
      merge_best_splits(grower->job, grower->training, &grower->step, &grower->split_merge));
  RESERVE(grower->job, grower->pending, grower->pending_count + 2LL * builds);
  for (int32_t build = 0; build < builds; build++) {
    TRY(read_search_result(grower, build, BUILT) && read_search_result(grower, build, SIBLING));
  }
  return true;
}

// A parent's number is below its children's.
static bool move_unsampled(TreeGrower *grower) {
  if (!grower->capacity.defers_unsampled) return true;
  RESERVE(grower->job, grower->partitions, grower->node_count);
  grower->step = (Step){.partitions = grower->partitions, .node_count = grower->node_count};
  for (int32_t id = 0; id < grower->node_count; id++) {
    if (grower->nodes[id].left != NONE) add_partition(grower, id);
  }
  return grower->step.partition_count == 0 ||
         grower->backend->move_unsampled(grower->engine, &grower->step);
}

static bool grow_subtrees(TreeGrower *grower) {
  grower->subtree_count = 0;
  if (!grower->training->forest) return true;
  RESERVE(grower->job, grower->subtrees, grower->node_count);
  for (int32_t id = 0; id < grower->node_count; id++) {
    const TreeNode *node = &grower->nodes[id];
    if (!node->is_subtree) continue;
    grower->subtrees[grower->subtree_count++] =
        (Subtree){.tree = node->tree, .node = id, .depth = node->depth, .path_key = node->path_key};
  }
  return grower->subtree_count == 0 ||
         grower->backend->grow_subtrees(grower->engine, grower->subtrees, grower->subtree_count,
                                        &grower->arena);
}

bool grow_trees(TreeGrower *grower, const Batch *batch, const uint64_t *column_keys,
                double min_gain) {
  Job *job = grower->job;
  grower->batch = batch;
  grower->min_gain = min_gain;
  grower->node_count = grower->pending_count = 0;
  grower->level_words = 0;
  RESERVE(job, grower->builds, MAX_STEP_BUILDS);
  RESERVE(job, grower->built_rows, MAX_STEP_BUILDS);
  RESERVE(job, grower->nodes, batch->trees);
  RESERVE(job, grower->pending, batch->trees);
  TRY(constraints_start(job, &grower->constraints, batch->trees));
  double root_rows = (double)grower->training->shards[TRAINING_SET].total *
                     (double)batch->sample_rate / (double)EVERY_ROW;
  for (int32_t tree = 0; tree < batch->trees; tree++) {
    add_node(grower, tree, NONE, column_keys[tree]);
    grower->nodes[tree].is_subtree = root_rows < grower->capacity.subtree_rows;
    if (!grower->nodes[tree].is_subtree) grower->pending[grower->pending_count++] = tree;
  }
  TRY(grower->backend->start_trees(grower->engine, batch));
  while (grower->pending_count > 0) {
    TRY(plan_step(grower));
    TRY(grower->backend->step(grower->engine, &grower->step) && read_search_results(grower));
    if (grower->pending_count == 0 && grower->training->max_leaves > 0)
      TRY(choose_best_first(grower));
    TRY(job_poll(job));
  }
  return move_unsampled(grower) && grow_subtrees(grower);
}
