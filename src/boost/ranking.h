// Ranking within groups: LambdaMART's gradients, and the NDCG that they raise.
#ifndef GBT_BOOST_RANKING_H
#define GBT_BOOST_RANKING_H

#include "../data/ordering.h"

bool rank_gradients(Ordering *ordering, const double *scores, const MutableView *planes);

// The weighted mean over groups. A group with nothing relevant scores 1.
bool ndcg(Ordering *ordering, const double *scores, double all_weight, double *value);

#endif
