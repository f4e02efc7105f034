// Gradient boosting: rounds of trees, each grown on the gradients of the scores so far.
#ifndef GBT_BOOST_BOOST_H
#define GBT_BOOST_BOOST_H

#include "booster.h"

// Must be followed by booster_close, even if it fails.
bool booster_open(Booster *booster, const Dataset *sets);
void booster_close(Booster *booster);

bool booster_round(Booster *booster);

#endif
