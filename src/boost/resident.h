// The host's part in a fit that stays on a device: it sends the fit there, and turns the records of
// its rounds into trees and scores.
#ifndef GBT_BOOST_RESIDENT_H
#define GBT_BOOST_RESIDENT_H

#include "monitor.h"

// Bins the rows of an open booster, unless they came binned. Any thread may call it.
bool resident_prepare(Booster *booster);

// Sends a prepared booster to the device, unless it is there.
bool resident_start(const Monitor *monitor, ResidentDevice *device);

bool resident_collect(Monitor *monitor, const ResidentRun *run);

#endif
