// Path-dependent TreeSHAP, as an integral.
//
// On a leaf's path, let z be the share of the cover that follows a variable's splits, and o be 1 if
// the row follows them all, else 0. With f = z + (o - z) t and g = (o - z) / f, the leaf gives
// variable i its value times the integral over [0, 1] of g_i times the product of all f, and the
// pair i, j half that of g_i g_j times it. These are polynomials, so quadrature is exact. One walk
// carries the products down and their sums back up; each edge takes its change in g.
#ifndef GBT_MATHS_SHAP_H
#define GBT_MATHS_SHAP_H

#include "route.h"

enum { SHAP_POINTS = 4, SHAP_LANES = LANES == 1 ? 1 : 64 };

// Where a row goes at a split. It is off the path if it left the path at a split of the same
// variable.
enum { OFF_PATH, GOES_LEFT, GOES_RIGHT, BRANCHES };

// For each level a row keeps one set of products or sums, and then its branch.
enum { SHAP_SLOTS = SHAP_POINTS + 1 };

typedef struct {
  double of[BRANCHES][SHAP_POINTS];
} ByBranch;

typedef struct {
  ByBranch factor[2];  // [side] what the edge does to the product
  ByBranch slope[2];   // [side] its change in g
  PackedNode test;
  int32_t leaf[2];  // [side] -1 for a split
  int32_t variable;
  int32_t depth;
  int32_t parent;  // -1 in the root
  int32_t side;
  int32_t earlier_depth;   // of the last split of this variable above; -1 if there is none
  int32_t earlier_branch;  // that leads here from it
} ShapSplit;

typedef enum { SHAP_ENTER, SHAP_CROSS, SHAP_LEAVE, SHAP_MOVES } ShapMove;

// One tree, at some of its points.
typedef struct {
  double weights[SHAP_POINTS];
  int64_t first_split;
  int32_t splits;
  int32_t output;
} ShapWalk;

typedef struct {
  const ShapWalk *walks;
  int32_t walk_count;
  const ShapSplit *splits;
  int64_t split_count;
  const uint32_t *moves;  // [split][SHAP_MOVES] depth first: 4 times a split, plus its move
  int32_t levels;         // of the stack, which the deepest splits do not use
  int32_t variables;
  bool has_pairs;  // then cell (i, j) gets the part in which i is the deeper, and (i, i) the value
} ShapPlan;

// Up to SHAP_LANES rows, for one output. Each array has a stride between its columns.
typedef struct {
  int32_t count;
  const double *inputs;
  int64_t input_stride;
  double *stack;
  int64_t stack_stride;
  double *out;
  int64_t out_stride;
} ShapRows;

typedef struct {
  double at[SHAP_POINTS][SHAP_LANES];
} PathWeights;

#ifdef __CUDACC__
#define EACH_POINT for (int32_t q = 0; q < SHAP_POINTS; q++)
#else
#define EACH_POINT _Pragma("GCC unroll 4") for (int32_t q = 0; q < SHAP_POINTS; q++)
#endif

// Choices vectorise on the host; one load is quicker on the device.
MATHS double by_branch(const ByBranch *table, double branch, int32_t q) {
#ifdef __CUDA_ARCH__
  return __ldg(&table->of[(int32_t)branch][q]);
#else
  double off_path = table->of[OFF_PATH][q], left = table->of[GOES_LEFT][q];
  double right = table->of[GOES_RIGHT][q];
  return branch == GOES_LEFT ? left : branch == GOES_RIGHT ? right : off_path;
#endif
}

MATHS int64_t shap_cells(const ShapPlan *plan) {
  return (int64_t)plan->variables * (plan->has_pairs ? plan->variables : 1);
}

// What the rows keep for one split.
typedef struct {
  double *slots;
  int64_t stride;
} ShapLevel;

MATHS ShapLevel stack_level(const ShapRows *rows, int64_t depth) {
  ShapLevel level = {rows->stack + depth * SHAP_SLOTS * rows->stack_stride, rows->stack_stride};
  return level;
}

MATHS double *shap_slot(ShapLevel level, int32_t slot) { return level.slots + slot * level.stride; }

MATHS void find_branches(const ShapSplit *split, const uint32_t *level_sets, const ShapRows *rows,
                         ShapLevel level) {
  const PackedNode test = split->test;
  const double *values = rows->inputs + test.input * rows->input_stride;
  double *branches = shap_slot(level, SHAP_POINTS);
  if (test.is_factor) {
    for (int32_t i = 0; i < rows->count; i++) {
      branches[i] = GOES_LEFT + next_node(&test, level_sets, values[i]) - test.left;
    }
  } else {
    double threshold = test.test.threshold, missing = test.missing_left ? GOES_LEFT : GOES_RIGHT;
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      branches[i] = values[i] < threshold ? (double)GOES_LEFT
                    : isnan(values[i])    ? missing
                                          : (double)GOES_RIGHT;
    }
  }
  if (split->earlier_depth < 0) return;
  const double *earlier = shap_slot(stack_level(rows, split->earlier_depth), SHAP_POINTS);
  double leading = split->earlier_branch;
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++)
    branches[i] = earlier[i] == leading ? branches[i] : (double)OFF_PATH;
}

// `path` becomes the left child's weights, and the right child's wait on the stack.
MATHS void enter_split(const ShapSplit *split, const double *values, const ShapRows *rows,
                       ShapLevel level, PathWeights *path) {
  const double *branches = shap_slot(level, SHAP_POINTS);
  double left = split->leaf[0] < 0 ? 1 : values[0], right = split->leaf[1] < 0 ? 1 : values[1];
  EACH_POINT {
    double *waiting = shap_slot(level, q);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      waiting[i] = path->at[q][i] * right * by_branch(&split->factor[1], branches[i], q);
      path->at[q][i] = path->at[q][i] * left * by_branch(&split->factor[0], branches[i], q);
    }
  }
}

MATHS void cross_split(const ShapRows *rows, ShapLevel level, PathWeights *path) {
  EACH_POINT {
    double *waiting = shap_slot(level, q);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      double sum = path->at[q][i];
      path->at[q][i] = waiting[i];
      waiting[i] = sum;
    }
  }
}

// `contribution` gets what the split's two edges give its variable at each point.
MATHS void leave_split(const ShapSplit *split, const ShapRows *rows, ShapLevel level,
                       PathWeights *path, PathWeights *contribution) {
  const double *branches = shap_slot(level, SHAP_POINTS);
  EACH_POINT {
    const double *left = shap_slot(level, q);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      contribution->at[q][i] = left[i] * by_branch(&split->slope[0], branches[i], q) +
                               path->at[q][i] * by_branch(&split->slope[1], branches[i], q);
      path->at[q][i] += left[i];
    }
  }
}

MATHS void add_contribution(const ShapPlan *plan, const ShapSplit *splits, const ShapSplit *split,
                            const ShapRows *rows, const PathWeights *contribution) {
  int64_t own = split->variable, pitch = plan->has_pairs ? plan->variables : 0;
  double *total = rows->out + (own * pitch + own) * rows->out_stride;
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++) {
    total[i] += (contribution->at[0][i] + contribution->at[1][i]) +
                (contribution->at[2][i] + contribution->at[3][i]);
  }
  for (; plan->has_pairs && split->parent >= 0; split = &splits[split->parent]) {
    const ShapSplit *above = &splits[split->parent];
    if (above->variable == own) continue;
    const ByBranch *slope = &above->slope[split->side];
    const double *branches = shap_slot(stack_level(rows, above->depth), SHAP_POINTS);
    total = rows->out + (above->variable * pitch + own) * rows->out_stride;
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      double sum = 0;
      EACH_POINT sum += contribution->at[q][i] * by_branch(slope, branches[i], q);
      total[i] += sum;
    }
  }
}

// A split of two leaves makes its three moves at once, and needs no room on the stack.
MATHS void pass_last_split(const ShapSplit *split, const uint32_t *level_sets, const double *values,
                           const ShapRows *rows, PathWeights *path, PathWeights *contribution) {
  double slots[SHAP_SLOTS * SHAP_LANES];
  ShapLevel level = {slots, SHAP_LANES};
  find_branches(split, level_sets, rows, level);
  enter_split(split, values, rows, level, path);
  cross_split(rows, level, path);
  leave_split(split, rows, level, path, contribution);
}

// Adds to the rows' cells. `leaves` has `width` values for each leaf.
MATHS void explain_rows(const ShapPlan *plan, const uint32_t *level_sets, const double *leaves,
                        int64_t width, int32_t output, const ShapRows *rows) {
  for (int32_t w = 0; w < plan->walk_count; w++) {
    const ShapWalk *walk = &plan->walks[w];
    int64_t k = output - walk->output;
    if (k < 0 || k >= width) continue;
    const ShapSplit *splits = plan->splits + walk->first_split;
    const uint32_t *moves = plan->moves + walk->first_split * SHAP_MOVES;
    PathWeights path, contribution;
    EACH_POINT {
      for (int32_t i = 0; i < rows->count; i++) path.at[q][i] = walk->weights[q];
    }
    for (int64_t m = 0; m < (int64_t)walk->splits * SHAP_MOVES; m++) {
      const ShapSplit *split = &splits[moves[m] / 4];
      ShapLevel level = stack_level(rows, split->depth);
      if (moves[m] % 4 == SHAP_CROSS) {
        cross_split(rows, level, &path);
        continue;
      }
      if (moves[m] % 4 == SHAP_LEAVE) {
        leave_split(split, rows, level, &path, &contribution);
        add_contribution(plan, splits, split, rows, &contribution);
        continue;
      }
      double values[2] = {leaves[max_i64(split->leaf[0], 0) * width + k],
                          leaves[max_i64(split->leaf[1], 0) * width + k]};
      if (split->leaf[0] < 0 || split->leaf[1] < 0) {
        find_branches(split, level_sets, rows, level);
        enter_split(split, values, rows, level, &path);
      } else {
        pass_last_split(split, level_sets, values, rows, &path, &contribution);
        add_contribution(plan, splits, split, rows, &contribution);
        m += SHAP_MOVES - 1;
      }
    }
  }
}

#endif
