// Adds up the histograms that the ranks have built. A feature's sums go only to the rank that
// searches it. They travel in loads, which depend on the step alone, so that ranks agree on them
// whatever their devices.
#ifndef GBT_TREE_HIST_MERGE_H
#define GBT_TREE_HIST_MERGE_H

#include "../backend/backend.h"

enum { LOAD_SUMS = 1 << 17, PIECE_SUMS = 1 << 11, LOAD_PIECES = 1 << 12 };

typedef struct {
  int64_t start;  // in the array of all slots
  int32_t size;
  int32_t at;  // in the load
  int32_t owner;
} LoadPiece;

// The back end lends it `sums` and both lists of pieces, and moves the sums in and out.
typedef struct {
  int64_t *sums;
  LoadPiece *pieces;
  int32_t count;
  LoadPiece *own_pieces;
  int32_t own_count;
  int32_t *shares;  // [rank] of the sums
  int64_t part;     // the next: a place of a build
  int64_t done;     // of that part
} Load;

// Before each step's loads.
bool start_loads(Job *job, Load *load);

// Lists the next `pieces`. False at the end.
bool next_load(const Job *job, const Training *training, const Step *step, Load *load);

// Replaces the sums with the totals of `own_pieces`.
bool sum_load(Job *job, Load *load);

#endif
