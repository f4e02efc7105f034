// Ranking within groups: the sequence of the passes of maths/ranking.h.
#ifndef GBT_BOOST_RANKING_H
#define GBT_BOOST_RANKING_H

#include "ordered_set.h"

// Into the back end's planes.
bool rank_gradients(OrderedSet *set);

// The weighted mean over groups.
bool ndcg(OrderedSet *set, double *value);

#endif
