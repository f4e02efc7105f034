// Turns a request for training into the core's settings.
#ifndef GBT_R_SETTINGS_H
#define GBT_R_SETTINGS_H

#include "view.h"

uint64_t seed_field(SEXP list);

BinSettings read_bins(SEXP request);

// Sets the first fields of the call's booster, but for its round, and reads its `sets`.
bool read_booster(Call *call, Dataset *sets);

// These open the call's learner on the request's data and settings.
bool open_booster(Call *call);
bool open_forest(Call *call);

#endif
