// Work that spans the ranks of a cluster, whose rows are joined in the order of the ranks. Every
// rank makes the same calls in the same order. A job with no `comm` is a cluster of one.
#ifndef GBT_BASE_CLUSTER_H
#define GBT_BASE_CLUSTER_H

#include "job.h"

typedef enum { SUM_OF_INT64, SUM_OF_INT32, MOST_OF_INT64 } Reduction;

// All fail, on every rank, if any rank has withdrawn.
struct Comm {
  int32_t rank;
  int32_t size;
  bool (*reduce)(Job *job, Reduction reduction, void *values, int64_t count);
  bool (*share_sums)(Job *job, int64_t *values, const int32_t *shares);
  bool (*broadcast)(Job *job, int32_t root, void *bytes, int64_t count);
};

// These replace each value with that of all the ranks. Sums wrap around.
bool cluster_sum(Job *job, int64_t *values, int64_t count);
bool cluster_sum_counts(Job *job, uint32_t *counts, int64_t count);
bool cluster_maxima(Job *job, int64_t *values, int64_t count);
static inline bool cluster_max(Job *job, int64_t *value) { return cluster_maxima(job, value, 1); }

// Sums values that are the ranks' `shares`, one after another. Each gets only its own, at the
// start.
bool cluster_share_sums(Job *job, int64_t *values, const int32_t *shares);

// Where a rank's items lie among those of all.
typedef struct {
  int64_t first;
  int64_t total;
} Shard;

bool cluster_shard(Job *job, int64_t items, Shard *shard);

// Replaces an array of the job's, and its length, with those of all the ranks, joined.
bool cluster_join(Job *job, void **array, int64_t *length, size_t size);

// The least key, of any rank, at which the masses up to it add up to `wanted`; UINT64_MAX if they
// never do. `mass_through` gives this rank's.
typedef int64_t (*MassThrough)(const void *context, uint64_t key);
bool cluster_select(Job *job, MassThrough mass_through, const void *context, int64_t wanted,
                    uint64_t *key);

// The bytes that this rank has put into sums since a benchmark last cleared them.
double *cluster_summed_bytes(void);

#endif
