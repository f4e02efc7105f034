// Readies a round's gradients: computes, reweighs and sketches them, and chooses their scales.
#ifndef GBT_BOOST_GRADIENTS_H
#define GBT_BOOST_GRADIENTS_H

#include "booster.h"

// Those for the intercept are never reweighed for sampling.
typedef enum { FOR_TREES, FOR_INTERCEPT } GradientUse;

SpreadRule spread_rule(const Booster *booster, int32_t output);

bool prepare_gradients(Booster *booster, GradientUse use);

#endif
