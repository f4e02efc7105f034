// Cuts the histograms that a step has built into loads, for the ranks to add up. Loads depend on
// the step alone, so that ranks agree on them whatever their devices.
#ifndef GBT_CORE_MERGE_H
#define GBT_CORE_MERGE_H

#include "backend.h"

enum { LOAD_SUMS = 1 << 17, LOAD_PIECES = 512 };

// Some of the array of all slots.
typedef struct {
  int64_t start;
  int64_t size;
} LoadPiece;

// Zero it to start.
typedef struct {
  LoadPiece pieces[LOAD_PIECES];
  int32_t count;
  int64_t sums;
  int64_t part;  // the next: a build, or one of its sampled places
  int64_t done;  // of that part
} Load;

// False at the end.
bool next_load(const Training *training, const Step *step, Load *load);

#endif
