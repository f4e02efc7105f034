// Adds up the histograms that the ranks have built. A feature's sums go only to the rank that
// searches it, which is quicker than an all-reduce. They travel in chunks, which depend on the step
// alone, so that ranks agree on them whatever their devices.
#ifndef GBT_TREE_HIST_MERGE_H
#define GBT_TREE_HIST_MERGE_H

#include "../backend/backend.h"

enum { EXCHANGE_SUMS = 1 << 17, PIECE_SUMS = 1 << 11, EXCHANGE_PIECES = 1 << 12 };

typedef struct {
  int64_t start;  // in the array of all slots
  int32_t size;
  int32_t at;  // in the chunk
  int32_t owner;
} ExchangePiece;

// The back end lends it `sums` and both lists of pieces, and moves the sums in and out.
typedef struct {
  int64_t *sums;
  ExchangePiece *pieces;
  int32_t count;
  ExchangePiece *own_pieces;
  int32_t own_count;
  int32_t *shares;  // [rank] of the sums
  int64_t part;     // the next feature of a build to be listed
  int64_t done;     // of that part
} ExchangeChunk;

// Before each step's chunks.
bool start_exchange(Job *job, ExchangeChunk *chunk);

// Lists the next `pieces`. False at the end.
bool next_exchange_chunk(const Job *job, const Training *training, const Step *step,
                         ExchangeChunk *chunk);

// Replaces the sums with the totals of `own_pieces`.
bool sum_exchange_chunk(Job *job, ExchangeChunk *chunk);

#endif
