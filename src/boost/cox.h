// Cox's partial likelihood.
#ifndef GBT_BOOST_COX_H
#define GBT_BOOST_COX_H

#include "ordered_set.h"

// Into the back end's planes.
bool cox_gradients(OrderedSet *set);

// Minus the log partial likelihood, for each unit of the events' weight.
bool cox_loss(OrderedSet *set, double *value);

#endif
