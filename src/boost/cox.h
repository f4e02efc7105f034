// Survival by order alone: Cox's partial likelihood, and concordance.
#ifndef GBT_BOOST_COX_H
#define GBT_BOOST_COX_H

#include "ordered_set.h"

// Into the back end's planes.
bool cox_gradients(OrderedSet *set);

// Minus the log partial likelihood, for each unit of the events' weight.
bool cox_loss(OrderedSet *set, double *value);

// Of the pairs of rows whose order in time is known, the weighted share that the scores get right.
// `sign` is 1 if a higher score means a later time, and -1 if an earlier.
bool concordance(OrderedSet *set, double sign, double *value);

#endif
