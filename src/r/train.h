#ifndef GBT_R_TRAIN_H
#define GBT_R_TRAIN_H

#include "view.h"

// Opens the call's booster on the request's data and settings.
bool open_booster(Call *call);

#endif
