// Work that spans the ranks of a cluster, whose rows are joined in the order of the ranks. Every
// rank makes the same calls in the same order. A job with no `comm` is a cluster of one.
#ifndef GBT_BASE_CLUSTER_H
#define GBT_BASE_CLUSTER_H

#include "job.h"

typedef enum { SUM_OF_INT64, SUM_OF_INT32, MOST_OF_INT64 } Reduction;

// Words on their way to or from another rank.
typedef struct {
  uint64_t *words;
  int32_t count;  // when receiving, the most that may come
  int32_t rank;
  uint64_t request;
} Message;

struct Comm {
  int32_t rank;
  int32_t size;
  // These fail, on every rank, if any rank has withdrawn.
  bool (*reduce)(Job *job, Reduction reduction, void *values, int64_t count);
  bool (*broadcast)(Job *job, int32_t root, void *bytes, int64_t count);
  // Once they have agreed, the ranks must complete all their messages, even if the job fails. They
  // must give the same `tag`.
  bool (*agree_to_messages)(Job *job, int64_t tag);

  // Messages from one rank arrive in order.
  void (*start_sending)(Message *message);
  void (*start_receiving)(Message *message);
  bool (*is_complete)(Message *message);
  // Messages may stand still between calls to the comm, so long work calls this now and then.
  void (*advance)(void);
};

// These replace each value with that of all the ranks. Sums wrap around.
bool cluster_sum(Job *job, int64_t *values, int64_t count);
bool cluster_sum_counts(Job *job, uint32_t *counts, int64_t count);
bool cluster_maxima(Job *job, int64_t *values, int64_t count);
static inline bool cluster_max(Job *job, int64_t *value) { return cluster_maxima(job, value, 1); }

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

// The bytes of sums that this rank has sent since a benchmark last cleared them.
double *cluster_sent_bytes(void);

#endif
