#include "shap.h"

#include "../base/parallel.h"
#include "node_sums.h"

enum { SPLITS_AT_ONCE = 1 << 17, TASK_SPLITS = 256, TASK_ROWS = 256 };

// A split's share of the cover: before it, on the splits of its variable, and to each side.
typedef struct {
  double before;
  double side[2];
  double reach;      // over all variables
  int32_t distinct;  // variables down to it
} CoverShares;

typedef struct {
  const ShapRequest *request;
  const Table *table;
  MutableView out;
  double *cover;

  ShapPlan plan;
  ShapWalk *walks;
  ShapSplit *splits;
  uint32_t *moves;

  // The current tree
  ShapSplit *tree_splits;
  CoverShares *shares;
  int32_t *children;  // [split][side] the split there, or NONE
  int32_t split_count;
  double points[SHAP_POINTS];
} Explainer;

// The nth of `count` Gauss-Legendre points on [0, 1], by Newton's method from a series for the
// cosine, as the system's may differ between machines.
static void legendre_point(int32_t count, int32_t nth, double *point, double *weight) {
  double angle = 3.141592653589793 * (nth + 0.75) / (count + 0.5), x = 1, term = 1, slope = 0;
  for (int32_t k = 2; k <= 30; k += 2) x += term *= -angle * angle / (k * (k - 1));
  for (int32_t step = 0; step < 6; step++) {
    double value = 1, lower = 0;
    for (int32_t k = 1; k <= count; k++) {
      double next = ((2 * k - 1) * x * value - (k - 1) * lower) / k;
      lower = value;
      value = next;
    }
    slope = count * (x * value - lower) / (x * x - 1);
    x -= value / slope;
  }
  *point = (1 - x) / 2;
  *weight = 1 / ((1 - x * x) * slope * slope);
}

static void find_earlier(const Explainer *explainer, ShapSplit *split, CoverShares *shares) {
  shares->before = 1;
  split->earlier_depth = NONE;
  for (const ShapSplit *at = split; at->parent != NONE; at = &explainer->tree_splits[at->parent]) {
    if (explainer->tree_splits[at->parent].variable != split->variable) continue;
    const CoverShares *above = &explainer->shares[at->parent];
    shares->before = above->before * above->side[at->side];
    split->earlier_depth = at->depth - 1;
    split->earlier_branch = GOES_LEFT + at->side;
    return;
  }
  shares->distinct++;
}

// Describes the splits, adds the tree's mean to the baseline, and returns the most distinct
// variables on a path.
static int32_t describe_tree(Explainer *explainer, const PackedTree *tree, double *baseline) {
  const Predictor *predictor = explainer->request->predictor;
  int32_t most = 0;
  for (int32_t i = 0, count = 0; i < 2 * tree->leaves - 1; i++) {
    int32_t node = tree->root + i, parent = i == 0 ? NONE : (i - 1) / 2, side = (i + 1) % 2;
    CoverShares shares = {.reach = 1};
    if (i > 0) {
      shares = explainer->shares[parent];
      shares.reach *= shares.side[side];
    }
    const PackedNode *test = &predictor->nodes[node];
    bool is_leaf = test->left < node;
    if (i > 0) {
      explainer->tree_splits[parent].leaf[side] = is_leaf ? (int32_t)leaf_number(test) : NONE;
      explainer->children[i - 1] = is_leaf ? NONE : count;
    }
    for (int32_t k = 0; k < predictor->width && is_leaf; k++) {
      baseline[tree->output + k] += shares.reach * leaf_values(predictor, node)[k];
    }
    if (is_leaf) continue;
    ShapSplit *split = &explainer->tree_splits[count];
    split->test = *test;
    split->term = NONE;
    split->variable = predictor->inputs[test->input];
    split->depth = i == 0 ? 0 : explainer->tree_splits[parent].depth + 1;
    split->parent = parent;
    split->side = side;
    find_earlier(explainer, split, &shares);
    for (int32_t to = 0; to < 2; to++) {
      double cover = explainer->cover[node];
      shares.side[to] = cover > 0 ? explainer->cover[test->left + to] / cover : 0.5;
    }
    explainer->shares[count++] = shares;
    most = (int32_t)max_i64(most, shares.distinct);
  }
  return most;
}

// Puts a split for each of a leaf's terms between it and its parent.
static void describe_terms(Explainer *explainer, int32_t parent, int32_t side) {
  const Predictor *predictor = explainer->request->predictor;
  int32_t leaf = explainer->tree_splits[parent].leaf[side];
  if (leaf == NONE) return;
  for (int32_t t = predictor->linear.starts[leaf]; t < predictor->linear.starts[leaf + 1]; t++) {
    int32_t own = explainer->split_count++, input = predictor->linear.terms[t].input;
    explainer->tree_splits[parent].leaf[side] = NONE;
    explainer->children[2LL * parent + side] = own;
    explainer->children[2LL * own] = explainer->children[2LL * own + 1] = NONE;
    explainer->tree_splits[own] = (ShapSplit){.test = {.test.threshold = (double)NAN,
                                                       .input = (uint32_t)input & INPUT_MASK,
                                                       .missing_left = 1},
                                              .leaf = {NONE, leaf},
                                              .term = t,
                                              .variable = predictor->inputs[input],
                                              .depth = explainer->tree_splits[parent].depth + 1,
                                              .parent = parent,
                                              .side = side};
    explainer->shares[own] = (CoverShares){.side = {0, 1}};
    find_earlier(explainer, &explainer->tree_splits[own], &explainer->shares[own]);
    parent = own;
    side = 1;
  }
}

static void list_moves(const Explainer *explainer, uint32_t *moves) {
  int32_t at = 0, move = SHAP_ENTER;
  while (at != NONE) {
    *moves++ = 4 * (uint32_t)at + (uint32_t)move;
    if (move == SHAP_LEAVE) {
      move = SHAP_CROSS + explainer->tree_splits[at].side;
      at = explainer->tree_splits[at].parent;
    } else if (explainer->children[2 * at + move] == NONE) {
      move++;
    } else {
      at = explainer->children[2 * at + move];
      move = SHAP_ENTER;
    }
  }
}

static void tabulate_split(const CoverShares *shares, const double *points, ShapSplit *split) {
  for (int32_t side = 0; side < 2; side++) {
    ByBranch *factor = &split->factor[side], *slope = &split->slope[side];
    double before = shares->before, after = before * shares->side[side];
    for (int32_t q = 0; q < SHAP_POINTS; q++) {
      double t = points[q], was = before + (1 - before) * t, is = after + (1 - after) * t;
      factor->of[OFF_PATH][q] = shares->side[side];
      slope->of[OFF_PATH][q] = 0;
      factor->of[GOES_LEFT + side][q] = is / was;
      slope->of[GOES_LEFT + side][q] = (1 - after) / is - (1 - before) / was;
      factor->of[GOES_RIGHT - side][q] = after * (1 - t) / was;
      slope->of[GOES_RIGHT - side][q] = -1 / (1 - t) - (1 - before) / was;
    }
  }
  for (int32_t branch = 0; branch < BRANCHES && split->term != NONE; branch++) {
    split->factor[1].of[branch] = (AtPoints){1, 1, 1, 1};
    split->slope[1].of[branch] = (AtPoints){0};
  }
}

static void tabulate_splits(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Explainer *explainer = context;
  ShapSplit *splits = explainer->splits + explainer->plan.split_count;
  for (int64_t s = task * TASK_SPLITS;
       s < min_i64((task + 1) * TASK_SPLITS, explainer->split_count); s++) {
    splits[s] = explainer->tree_splits[s];
    tabulate_split(&explainer->shares[s], explainer->points, &splits[s]);
  }
}

static bool run_walks(Explainer *explainer) {
  const ShapRequest *request = explainer->request;
  ShapPlan plan = explainer->plan;
  plan.walks = explainer->walks;
  plan.splits = explainer->splits;
  plan.moves = explainer->moves;
  explainer->plan.split_count = explainer->plan.walk_count = explainer->plan.levels = 0;
  return plan.walk_count == 0 || request->explain(request->job, request->device, request->predictor,
                                                  &plan, explainer->table, explainer->out);
}

static bool add_walk(Explainer *explainer, const PackedTree *tree, int32_t points, int32_t first) {
  Job *job = explainer->request->job;
  ShapPlan *plan = &explainer->plan;
  int64_t count = explainer->split_count;
  if (plan->split_count + count > SPLITS_AT_ONCE) TRY(run_walks(explainer));
  RESERVE(job, explainer->walks, plan->walk_count + 1LL);
  RESERVE(job, explainer->splits, plan->split_count + count);
  RESERVE(job, explainer->moves, (plan->split_count + count) * SHAP_MOVES);
  ShapWalk *walk = &explainer->walks[plan->walk_count++];
  *walk = (ShapWalk){{0}, plan->split_count, (int32_t)count, tree->output};
  for (int32_t q = 0; q < SHAP_POINTS; q++) {
    double weight = 0;
    legendre_point(points, first + q, &explainer->points[q], &weight);
    walk->weights[q] = weight * explainer->request->scale;
  }
  list_moves(explainer, explainer->moves + plan->split_count * SHAP_MOVES);
  parallel_for(job, divide_up(count, TASK_SPLITS), 20.0 * (double)count, tabulate_splits,
               explainer);
  plan->split_count += count;
  int32_t levels =
      explainer->request->predictor->linear.starts ? tree->depth + MOST_TERMS : tree->depth - 1;
  plan->levels = (int32_t)max_i64(plan->levels, max_i64(1, levels));
  return job_poll(job);
}

// Each pair gets half of both its parts, and each variable keeps what its pairs leave.
static void share_pairs(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Explainer *explainer = context;
  int64_t variables = explainer->plan.variables, first = task * TASK_ROWS;
  int64_t count = min_i64(TASK_ROWS, explainer->table->rows - first);
  for (int64_t k = 0; k < explainer->request->predictor->outputs; k++) {
    for (int64_t j = 0; j < variables; j++) {
      for (int64_t i = 0; i < j; i++) {
        int64_t start = k * variables * variables;
        double *upper = mutable_column(&explainer->out, first, start + j * variables + i);
        double *lower = mutable_column(&explainer->out, first, start + i * variables + j);
        double *own_i = mutable_column(&explainer->out, first, start + i * variables + i);
        double *own_j = mutable_column(&explainer->out, first, start + j * variables + j);
        for (int64_t row = 0; row < count; row++) {
          upper[row] = lower[row] = (upper[row] + lower[row]) / 2;
          own_i[row] -= upper[row];
          own_j[row] -= upper[row];
        }
      }
    }
  }
}

static bool read_covers(Explainer *explainer) {
  const ShapRequest *request = explainer->request;
  int32_t nodes = request->predictor->node_count;
  double *gain = NULL;
  RESERVE(request->job, explainer->cover, nodes);
  RESERVE(request->job, gain, nodes);
  TRY(sum_up_nodes(request->job, request->model, request->predictor, explainer->cover, gain));
  job_free(request->job, gain);
  bool is_sound = true;
  for (int32_t node = 0; node < nodes; node++) {
    is_sound &= explainer->cover[node] >= 0 && isfinite(explainer->cover[node]);
  }
  return model_requires(request->job, is_sound, "cover");
}

bool explain(const ShapRequest *request, const Table *table, MutableView out, double *baseline) {
  Job *job = request->job;
  const Predictor *predictor = request->predictor;
  Explainer explainer = {
      request, table, out,
      .plan = {.variables = table->column_count, .has_pairs = request->has_pairs}};
  TRY(read_covers(&explainer));
  CLEAR(baseline, predictor->outputs);
  RESERVE(job, explainer.splits, min_i64(predictor->node_count / 2, SPLITS_AT_ONCE));
  if (table->rows > 0) CLEAR((double *)out.data, shape_size(&out.shape));
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    const PackedTree *tree = &predictor->trees[t];
    explainer.split_count = tree->leaves - 1;
    bool has_terms = predictor->linear.starts != NULL;
    int64_t room = explainer.split_count + (int64_t)has_terms * MOST_TERMS * tree->leaves;
    RESERVE(job, explainer.tree_splits, room);
    RESERVE(job, explainer.shares, room);
    RESERVE(job, explainer.children, 2 * room);
    int32_t distinct = describe_tree(&explainer, tree, baseline);
    for (int32_t edge = 0; edge < 2 * (tree->leaves - 1) && has_terms; edge++)
      describe_terms(&explainer, edge / 2, edge % 2);
    int32_t points = (int32_t)round_up(divide_up(distinct, 2), SHAP_POINTS);
    for (int32_t first = 0; first < points && table->rows > 0; first += SHAP_POINTS) {
      TRY(add_walk(&explainer, tree, points, first));
    }
  }
  for (int32_t k = 0; k < predictor->outputs; k++) {
    baseline[k] = predictor->intercept[k] + baseline[k] * request->scale;
  }
  return run_walks(&explainer) &&
         (!request->has_pairs ||
          parallel_for_long(job, divide_up(table->rows, TASK_ROWS), (double)shape_size(&out.shape),
                            share_pairs, &explainer));
}
