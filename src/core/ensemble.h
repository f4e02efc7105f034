// Finished trees, in the flat arrays that a saved model holds. Every index counts from 0.
#ifndef GBT_CORE_ENSEMBLE_H
#define GBT_CORE_ENSEMBLE_H

#include "job.h"

// type, name
#define ENSEMBLE_ARRAYS(ARRAY)                                                                    \
  ARRAY(int32_t, tree_size)    /* [tree] nodes, which are stored breadth first */                 \
  ARRAY(int32_t, tree_output)  /* [tree] the first output that its leaves add to */               \
  ARRAY(int32_t, variable)     /* [node] -1 in a leaf */                                          \
  ARRAY(int32_t, left)         /* [node] within the tree; in a leaf, its number in `value` */     \
  ARRAY(double, threshold)     /* [node] of a numeric split; else 0 */                            \
  ARRAY(uint8_t, missing_left) /* [node] */                                                       \
  ARRAY(int32_t, level_count)  /* [node] its entries in `levels`; -1 unless it splits a factor */ \
  ARRAY(double, gain)          /* [node] */                                                       \
  ARRAY(double, cover)         /* [node] its hessian, averaged over outputs */                    \
  ARRAY(int32_t, levels)       /* the rising codes, from 1, that go left */                       \
  ARRAY(double, value)         /* [leaf][width] */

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

#endif
