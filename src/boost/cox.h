// Survival by order alone: Cox's partial likelihood with Breslow's ties, and concordance.
#ifndef GBT_BOOST_COX_H
#define GBT_BOOST_COX_H

#include "../data/ordering.h"

bool cox_gradients(Ordering *ordering, const double *scores, const MutableView *planes);

// Minus the log partial likelihood, for each unit of the events' weight.
bool cox_loss(Ordering *ordering, const double *scores, double *value);

// Of the pairs of rows whose order in time is known, the weighted share that the scores get right.
// `sign` is 1 if a higher score means a later time, and -1 if an earlier.
bool concordance(Ordering *ordering, const double *scores, double sign, double *value);

#endif
