#include "cluster.h"

#include <string.h>

double *cluster_sent_bytes(void) {
  static double bytes;
  return &bytes;
}

static bool reduce(Job *job, Reduction reduction, void *values, int64_t count) {
  if (!job->comm) return true;
  *cluster_sent_bytes() += (double)count * (reduction == SUM_OF_INT32 ? 4 : 8);
  return job->comm->reduce(job, reduction, values, count);
}

bool cluster_sum(Job *job, int64_t *values, int64_t count) {
  return reduce(job, SUM_OF_INT64, values, count);
}

bool cluster_sum_counts(Job *job, uint32_t *counts, int64_t count) {
  return reduce(job, SUM_OF_INT32, counts, count);
}

bool cluster_maxima(Job *job, int64_t *values, int64_t count) {
  return reduce(job, MOST_OF_INT64, values, count);
}

// Each rank's start, and the total.
static bool find_starts(Job *job, int64_t items, int64_t **starts) {
  int32_t ranks = job->comm->size;
  RESERVE(job, *starts, ranks + 1LL);
  for (int32_t rank = 0; rank <= ranks; rank++)
    (*starts)[rank] = rank > job->comm->rank ? items : 0;
  return cluster_sum(job, *starts, ranks + 1LL);
}

bool cluster_shard(Job *job, int64_t items, Shard *shard) {
  *shard = (Shard){0, items};
  if (!job->comm) return true;
  int64_t *starts = NULL;
  TRY(find_starts(job, items, &starts));
  *shard = (Shard){starts[job->comm->rank], starts[job->comm->size]};
  job_free(job, starts);
  return true;
}

bool cluster_join(Job *job, void **array, int64_t *length, size_t size) {
  const Comm *comm = job->comm;
  if (!comm) return true;
  int64_t *starts = NULL, bytes = *length * (int64_t)size;
  char *joined = NULL;
  TRY(find_starts(job, bytes, &starts));
  RESERVE(job, joined, starts[comm->size]);
  if (bytes > 0) COPY(joined + starts[comm->rank], *array, bytes);
  job_free(job, *array);
  *array = joined;
  *length = starts[comm->size] / (int64_t)size;
  for (int32_t rank = 0; rank < comm->size; rank++) {
    TRY(comm->broadcast(job, rank, joined + starts[rank], starts[rank + 1] - starts[rank]));
  }
  job_free(job, starts);
  return true;
}

bool cluster_select(Job *job, MassThrough mass_through, const void *context, int64_t wanted,
                    uint64_t *key) {
  *key = 0;
  for (uint64_t bit = 1ULL << 63; bit != 0; bit >>= 1) {
    int64_t mass = mass_through(context, *key | (bit - 1));
    TRY(cluster_sum(job, &mass, 1));
    if (mass < wanted) *key |= bit;
  }
  return true;
}
