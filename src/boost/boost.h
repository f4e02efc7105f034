// Gradient boosting: rounds of trees, each grown on the gradients of the scores so far.
#ifndef GBT_BOOST_BOOST_H
#define GBT_BOOST_BOOST_H

#include "booster.h"

// Learns the bins and the intercept. Must be followed by booster_close, even if it fails.
bool booster_open(Booster *booster, const Dataset *sets);
void booster_close(Booster *booster);

// Readies the engine for rounds, unless it is ready.
bool booster_start(Booster *booster);

bool booster_round(Booster *booster);

// A set's scores on the host, until the next call.
bool booster_read_scores(Booster *booster, int32_t set, View *scores);

#endif
