// What a quantile forest keeps of the outcome: for each leaf and target, points of equal weight
// that stand for its rows.
#ifndef GBT_MODEL_POINTS_H
#define GBT_MODEL_POINTS_H

#include "ensemble.h"

// After the forest's leaves comes one for all the rows, which serves where no tree has a label.
#define POINT_ARRAYS(ARRAY)                                                         \
  ARRAY(int32_t, value_count) /* [target] */                                        \
  ARRAY(double, values)       /* each target's distinct labels, rising */           \
  ARRAY(double, level)        /* [target][quantile] at which the points are read */ \
  ARRAY(uint8_t, size)        /* [leaf][target] its points */                       \
  ARRAY(int32_t, rank)        /* [point] among its target's values */

typedef struct {
  POINT_ARRAYS(WRITABLE_ARRAY)
} Points;

typedef struct {
  POINT_ARRAYS(READABLE_ARRAY)
} PointsView;

static inline PointsView points_view(const Points *points) {
#define VIEW_POINTS(type, name) points->name, points->name##_length,
  return (PointsView){POINT_ARRAYS(VIEW_POINTS)};
}

// Cells of a matrix of leaves that is held at one time.
enum { LEAF_CELLS = 1 << 26 };

#endif
