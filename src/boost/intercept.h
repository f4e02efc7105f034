// The constant scores that fit the labels best, given any offset.
#ifndef GBT_BOOST_INTERCEPT_H
#define GBT_BOOST_INTERCEPT_H

#include "booster.h"

// Writes the booster's intercept. Its scores must be started again afterwards.
bool fit_intercept(Booster *booster);

#endif
