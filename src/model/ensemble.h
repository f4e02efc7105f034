// Finished trees, in the flat arrays that a saved model holds. Every index counts from 0.
#ifndef GBT_MODEL_ENSEMBLE_H
#define GBT_MODEL_ENSEMBLE_H

#include "../base/job.h"

// Nodes are breadth first, so the children of a tree's k-th split are its nodes 2k + 1 and 2k + 2.
#define TREE_ARRAYS(ARRAY)                                                            \
  ARRAY(int32_t, tree_size)    /* [tree] nodes */                                     \
  ARRAY(int32_t, tree_output)  /* [tree] the first output that its leaves add to */   \
  ARRAY(int32_t, variable)     /* [node] -1 in a leaf */                              \
  ARRAY(double, threshold)     /* [split] of a number; else 0 */                      \
  ARRAY(uint8_t, missing_left) /* [split] */                                          \
  ARRAY(int32_t, level_count)  /* [split] its entries in `levels`; -1 for a number */ \
  ARRAY(double, gain)          /* [split], or empty where the leaves tell it */       \
  ARRAY(int32_t, levels)       /* the rising codes, from 1, that go left */           \
  ARRAY(double, cover)         /* [leaf] its hessian, averaged over outputs */        \
  ARRAY(double, value)         /* [leaf][width] */

// All are empty unless the leaves are linear: see maths/linear.h.
#define TERM_ARRAYS(ARRAY)                   \
  ARRAY(uint8_t, term_count)    /* [leaf] */ \
  ARRAY(int32_t, term_variable) /* [term] */ \
  ARRAY(double, term_fill)      /* [term] */ \
  ARRAY(double, term_centre)    /* [term] */ \
  ARRAY(double, slope)          /* [term][width] */

#define ENSEMBLE_ARRAYS(ARRAY) TREE_ARRAYS(ARRAY) TERM_ARRAYS(ARRAY)

#define WRITABLE_ARRAY(type, name) \
  type *name;                      \
  int64_t name##_length;
#define READABLE_ARRAY(type, name) WRITABLE_ARRAY(const type, name)

typedef struct {
  ENSEMBLE_ARRAYS(WRITABLE_ARRAY)
} Ensemble;

typedef struct {
  ENSEMBLE_ARRAYS(READABLE_ARRAY)
} EnsembleView;

#define RESIZE_ARRAY(job, ensemble, name, length) \
  RESERVE(job, (ensemble)->name, (ensemble)->name##_length = (length))

// Where a tree's entries start in the arrays.
typedef struct {
  int64_t node;
  int64_t split;
  int64_t leaf;
  int64_t level;
} TreeStart;

static inline TreeStart start_after(TreeStart tree, int64_t splits, int64_t levels) {
  TreeStart next = {tree.node + 2 * splits + 1, tree.split + splits, tree.leaf + splits + 1,
                    tree.level + levels};
  return next;
}

static inline bool is_linear(const EnsembleView *model) {
  return model->term_count_length > 0 || model->term_variable_length > 0;
}

static inline EnsembleView ensemble_view(const Ensemble *ensemble) {
#define VIEW_ARRAY(type, name) ensemble->name, ensemble->name##_length,
  EnsembleView view = { ENSEMBLE_ARRAYS(VIEW_ARRAY) };
  return view;
}

#endif
