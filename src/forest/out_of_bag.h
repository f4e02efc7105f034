// How well a forest predicts the rows that its trees were not grown on.
#ifndef GBT_FOREST_OUT_OF_BAG_H
#define GBT_FOREST_OUT_OF_BAG_H

#include "../model/voting.h"
#include "forest.h"

// The RMSE, log loss or pinball loss of the predictions that are not NaN; NaN if all are.
// `quantiles` is null for means.
bool out_of_bag_error(const Forest *forest, const double *quantiles, View predictions,
                      double *error);

// Leaves pool rows whose means differ, so their quantiles lie too far apart. This finds the levels,
// [target][quantile], below which the wanted shares of labels fall out of bag.
bool calibrate_levels(const Forest *forest, Voting out_of_bag, const double *quantiles,
                      double *levels);

// For each column, how much the mean squared error of a tree on the rows out of its bag rises when
// that column is shuffled among them, averaged over the trees.
bool permutation_importance(const Forest *forest, const Predictor *predictor, double *importance);

#endif
