// Path-dependent TreeSHAP, as an integral.
//
// On a leaf's path, let z be the share of the cover that follows a variable's splits, and o be 1 if
// the row follows them all, else 0. With f = z + (o - z) t and g = (o - z) / f, the leaf gives
// variable i its value times the integral over [0, 1] of g_i times the product of all f, and the
// pair i, j half that of g_i g_j times it. These are polynomials, so quadrature is exact. One walk
// carries the products down and their sums back up; each edge takes its change in g.
//
// A linear leaf's term counts only if its variable is known, and otherwise has the mean 0. So it is
// walked as a split of that variable, below the leaf. Every row goes left to the term, with none of
// the cover. The right edge changes nothing, and leads to the rest of the leaf.
#ifndef GBT_MATHS_SHAP_H
#define GBT_MATHS_SHAP_H

#include "linear.h"
#include "route.h"

enum { SHAP_POINTS = 4, SHAP_LANES = LANES == 1 ? 1 : 64 };

// Where a row goes at a split. It is off the path if it left the path at a split of the same
// variable.
enum { OFF_PATH, GOES_LEFT, GOES_RIGHT, BRANCHES };

// A number for each point of the quadrature. On the host that is one vector.
#ifdef __CUDACC__
extern "C++" {
struct alignas(16) AtPoints {
  double at[SHAP_POINTS];

  MATHS double operator[](int32_t q) const { return at[q]; }
  MATHS AtPoints operator*(double b) const { return *this * AtPoints{{b, b, b, b}}; }
  MATHS AtPoints operator*(const AtPoints &b) const {
    return {{at[0] * b[0], at[1] * b[1], at[2] * b[2], at[3] * b[3]}};
  }
  MATHS AtPoints operator+(const AtPoints &b) const {
    return {{at[0] + b[0], at[1] + b[1], at[2] + b[2], at[3] + b[3]}};
  }
};
}
#else
typedef double AtPoints __attribute__((vector_size(SHAP_POINTS * sizeof(double)), aligned(16)));
#endif

#define SUM_OF_POINTS(x) (((x)[0] + (x)[1]) + ((x)[2] + (x)[3]))

typedef struct {
  AtPoints of[BRANCHES];
} ByBranch;

typedef struct __attribute__((aligned(32))) {
  ByBranch factor[2];  // [side] what the edge does to the product
  ByBranch slope[2];   // [side] its change in g
  PackedNode test;
  int32_t leaf[2];  // [side] -1 for a split
  int32_t term;     // whose value is the left leaf's, or NONE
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
  AtPoints weights;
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
  const double *levels;  // of the inputs, for linear leaves
  int64_t input_stride;
  AtPoints *waiting;  // [level] products or sums
  uint8_t *branches;  // [level]
  int64_t stack_stride;
  double *out;
  int64_t out_stride;
} ShapRows;

MATHS int64_t shap_cells(const ShapPlan *plan) {
  return (int64_t)plan->variables * (plan->has_pairs ? plan->variables : 1);
}

MATHS uint8_t *branches_at(const ShapRows *rows, int64_t depth) {
  return rows->branches + depth * rows->stack_stride;
}

MATHS void find_branches(const ShapSplit *split, const uint32_t *level_sets, const ShapRows *rows,
                         uint8_t *branches) {
  const PackedNode test = split->test;
  const double *values = rows->inputs + test.input * rows->input_stride;
  if (test.is_factor) {
    for (int32_t i = 0; i < rows->count; i++) {
      branches[i] = (uint8_t)(GOES_LEFT + next_node(&test, level_sets, values[i]) - test.left);
    }
  } else {
    // A comparison with a NaN is false, so each of these sends it one way.
    double threshold = test.test.threshold;
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      branches[i] = (uint8_t)(test.missing_left ? GOES_LEFT + (values[i] >= threshold)
                                                : GOES_RIGHT - (values[i] < threshold));
    }
  }
  if (split->earlier_depth < 0) return;
  const uint8_t *earlier = branches_at(rows, split->earlier_depth);
  uint8_t leading = (uint8_t)split->earlier_branch;
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++) branches[i] &= (uint8_t) - (earlier[i] == leading);
}

// `path` becomes the left child's weights, and the right child's wait on the stack. `values` are
// those of the children that are leaves, and 1 for others.
MATHS void enter_split(const ShapSplit *split, const double *values, const ShapRows *rows,
                       AtPoints *waiting, AtPoints *path) {
  const uint8_t *branches = branches_at(rows, split->depth);
  const double left = values[0], right = values[1];
  for (int32_t i = 0; i < rows->count; i++) {
    AtPoints own = path[i];
    waiting[i] = own * right * split->factor[1].of[branches[i]];
    path[i] = own * left * split->factor[0].of[branches[i]];
  }
}

MATHS void cross_split(const ShapRows *rows, AtPoints *waiting, AtPoints *path) {
  for (int32_t i = 0; i < rows->count; i++) {
    AtPoints sum = path[i];
    path[i] = waiting[i];
    waiting[i] = sum;
  }
}

// `contribution` gets what the split's two edges give its variable at each point.
MATHS void leave_split(const ShapSplit *split, const ShapRows *rows, const AtPoints *waiting,
                       AtPoints *path, AtPoints *contribution) {
  const uint8_t *branches = branches_at(rows, split->depth);
  for (int32_t i = 0; i < rows->count; i++) {
    AtPoints left = waiting[i], right = path[i];
    contribution[i] =
        left * split->slope[0].of[branches[i]] + right * split->slope[1].of[branches[i]];
    path[i] = right + left;
  }
}

MATHS void enter_term(const ShapSplit *split, const uint32_t *level_sets, const LinearTerm *term,
                      const double *values, const ShapRows *rows, AtPoints *waiting,
                      AtPoints *path) {
  find_branches(split, level_sets, rows, branches_at(rows, split->depth));
  enter_split(split, values, rows, waiting, path);
  const double *levels = rows->levels + term->input * rows->input_stride;
  for (int32_t i = 0; i < rows->count; i++)
    path[i] = path[i] * (filled_level(term, levels[i]) - term->centre);
}

// A split of two leaves makes its three moves at once, and needs no room on the stack.
MATHS void pass_last_split(const ShapSplit *split, const uint32_t *level_sets, const double *values,
                           const ShapRows *rows, AtPoints *path, AtPoints *contribution) {
  uint8_t branches[SHAP_LANES];
  const double left_value = values[0], right_value = values[1];
  find_branches(split, level_sets, rows, branches);
  for (int32_t i = 0; i < rows->count; i++) {
    int32_t branch = branches[i];
    AtPoints left = path[i] * left_value * split->factor[0].of[branch];
    AtPoints right = path[i] * right_value * split->factor[1].of[branch];
    contribution[i] = left * split->slope[0].of[branch] + right * split->slope[1].of[branch];
    path[i] = right + left;
  }
}

MATHS void add_contribution(const ShapPlan *plan, const ShapSplit *splits, const ShapSplit *split,
                            const ShapRows *rows, const AtPoints *contribution) {
  int64_t own = split->variable, pitch = plan->has_pairs ? plan->variables : 0;
  double *total = rows->out + (own * pitch + own) * rows->out_stride;
  const double *parts = (const double *)(const void *)contribution;
  SIMD_LOOP
  for (int64_t i = 0; i < rows->count; i++) total[i] += SUM_OF_POINTS(parts + i * SHAP_POINTS);
  for (; plan->has_pairs && split->parent >= 0; split = &splits[split->parent]) {
    const ShapSplit *above = &splits[split->parent];
    if (above->variable == own) continue;
    const ByBranch *slope = &above->slope[split->side];
    const uint8_t *branches = branches_at(rows, above->depth);
    total = rows->out + (above->variable * pitch + own) * rows->out_stride;
    for (int32_t i = 0; i < rows->count; i++) {
      AtPoints part = contribution[i] * slope->of[branches[i]];
      total[i] += SUM_OF_POINTS(part);
    }
  }
}

// Adds to the rows' cells. `leaves` has `width` values for each leaf.
MATHS void explain_rows(const ShapPlan *plan, const uint32_t *level_sets, const double *leaves,
                        const LeafTerms *linear, int64_t width, int32_t output,
                        const ShapRows *rows) {
  for (int32_t w = 0; w < plan->walk_count; w++) {
    const ShapWalk *walk = &plan->walks[w];
    int64_t k = output - walk->output;
    if (k < 0 || k >= width) continue;
    const ShapSplit *splits = plan->splits + walk->first_split;
    const uint32_t *moves = plan->moves + walk->first_split * SHAP_MOVES;
    AtPoints path[SHAP_LANES], contribution[SHAP_LANES];
    for (int32_t i = 0; i < rows->count; i++) path[i] = walk->weights;
    for (int64_t m = 0; m < (int64_t)walk->splits * SHAP_MOVES; m++) {
      const ShapSplit *split = &splits[moves[m] / 4];
      AtPoints *waiting = rows->waiting + split->depth * rows->stack_stride;
      if (moves[m] % 4 == SHAP_CROSS) {
        cross_split(rows, waiting, path);
        continue;
      }
      if (moves[m] % 4 == SHAP_LEAVE) {
        leave_split(split, rows, waiting, path, contribution);
        add_contribution(plan, splits, split, rows, contribution);
        continue;
      }
      double values[2] = {split->leaf[0] < 0 ? 1 : leaves[split->leaf[0] * width + k],
                          split->leaf[1] < 0 ? 1 : leaves[split->leaf[1] * width + k]};
      if (split->term != NONE) {
        values[0] = linear->slopes[split->term * width + k];
        enter_term(split, level_sets, &linear->terms[split->term], values, rows, waiting, path);
      } else if (split->leaf[0] < 0 || split->leaf[1] < 0) {
        find_branches(split, level_sets, rows, branches_at(rows, split->depth));
        enter_split(split, values, rows, waiting, path);
      } else {
        pass_last_split(split, level_sets, values, rows, path, contribution);
        add_contribution(plan, splits, split, rows, contribution);
        m += SHAP_MOVES - 1;
      }
    }
  }
}

#endif
