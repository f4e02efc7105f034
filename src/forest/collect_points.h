// Finds the points that a quantile forest keeps for each leaf.
#ifndef GBT_FOREST_COLLECT_POINTS_H
#define GBT_FOREST_COLLECT_POINTS_H

#include "../model/points.h"
#include "forest.h"

bool collect_points(const Forest *forest, const Predictor *predictor, Points *points);

#endif
