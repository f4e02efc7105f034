// Areas under the ROC and precision-recall curves.
#ifndef GBT_CORE_CURVES_H
#define GBT_CORE_CURVES_H

#include "../maths/loss.h"
#include "ordering.h"

typedef enum { CURVE_ROC, CURVE_PRECISION } Curve;

// Each label, or each class against the rest, has a curve. The mean is over those that have both
// kinds of row; it is NaN if none has.
bool mean_area(Ordering *ordering, const Objective *objective, View scores, Curve curve,
               double *value);

#endif
