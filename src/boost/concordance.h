// Harrell's concordance.
#ifndef GBT_BOOST_CONCORDANCE_H
#define GBT_BOOST_CONCORDANCE_H

#include "ordered_set.h"

// Of the pairs of rows whose order in time is known, the weighted share that the scores get right.
// `sign` is 1 if a higher score means a later time, and -1 if an earlier.
bool concordance(OrderedSet *set, double sign, double *value);

#endif
