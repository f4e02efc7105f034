// Adds up the histograms that the ranks build. A feature's sums go only to the rank that searches
// it, which is quicker than an all-reduce. They travel in chunks, while the back end works on later
// and earlier ones. The chunks depend on the step alone, so ranks agree on them whatever their
// devices.
#ifndef GBT_TREE_HIST_MERGE_H
#define GBT_TREE_HIST_MERGE_H

#include "../backend/backend.h"

typedef struct {
  int64_t start;  // in the array of all slots
  int32_t size;
  int32_t at;  // in the chunk
} ExchangePiece;

typedef struct {
  int64_t *sums;
  ExchangePiece *pieces;
  int32_t count;
  int32_t builds;
} ExchangeChunk;

// The room for the sums and pieces of one rank's share of a chunk.
static inline int32_t share_sums(const Job *job) {
  return (int32_t)max_i64((1 << 17) / job->comm->size, 1 << 11);
}
static inline int32_t share_pieces(const Job *job) { return share_sums(job) / 32; }

// A place in the sums that go to one rank.
typedef struct {
  int64_t part;  // a feature of a build
  int64_t done;  // of that part
} ShareCursor;

// The back end fills the first four. The rest is the job's memory, kept between steps.
typedef struct {
  ExchangeChunk chunk;  // with room for every rank's share
  void *engine;
  // Copies the pieces, which may be none, into the sums. The first `builds` must be built by then.
  bool (*read)(void *engine, const ExchangeChunk *chunk);
  // Adds the sums to the pieces. The first `builds` may then be searched.
  bool (*add)(void *engine, const ExchangeChunk *chunk);
  ShareCursor *cursors;  // [rank]
  int32_t *sizes;        // [rank] of the shares of the chunk
  Message *messages;     // [chunk in flight][rank][SENT or RECEIVED]
  uint64_t *words;
} HistMerge;

// The last builds may be left unbuilt or unsearched.
bool merge_histograms(Job *job, const Training *training, const Step *step, HistMerge *merge);

#endif
