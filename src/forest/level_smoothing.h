// How many rows a factor's level needs before a forest ranks it by their outcome.
#ifndef GBT_FOREST_LEVEL_SMOOTHING_H
#define GBT_FOREST_LEVEL_SMOOTHING_H

#include "forest.h"

// Sets the forest's `cat_smooth`, and each feature's smoothing from it.
bool smooth_factors(Forest *forest);

#endif
