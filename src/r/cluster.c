// The entries through which R's ranks work together.
#include "../comm/comm.h"
#include "view.h"

static bool cluster_start(Call *call) {
  TRY(comm_start(&call->job) && read_cluster(call));
  add_result(call, "rank", Rf_ScalarInteger(call->job.comm->rank));
  add_result(call, "size", Rf_ScalarInteger(call->job.comm->size));
  return true;
}
DEFINE_ENTRY(cluster_start)

static bool cluster_begin(Call *call) {
  comm_begin();
  return comm_world(&call->job) != NULL;
}
DEFINE_ENTRY(cluster_begin)

static bool cluster_withdraw(Call *call) {
  comm_withdraw(string_field(call->request, "reason"));
  return true;
}
DEFINE_ENTRY(cluster_withdraw)

static bool cluster_stop(Call *call) {
  (void)call;
  comm_stop();
  return true;
}
DEFINE_ENTRY(cluster_stop)

// Each rank's raw `bytes`, in order.
static bool cluster_share(Call *call) {
  Job *job = &call->job;
  TRY(read_cluster(call));
  SEXP own = field(call->request, "bytes");
  int64_t *sizes = NULL;
  RESERVE(job, sizes, job->comm->size);
  CLEAR(sizes, job->comm->size);
  sizes[job->comm->rank] = Rf_xlength(own);
  TRY(cluster_sum(job, sizes, job->comm->size));
  for (int32_t rank = 0; rank < job->comm->size; rank++) {
    SEXP bytes = rank == job->comm->rank ? own : Rf_allocVector(RAWSXP, sizes[rank]);
    TRY(job->comm->broadcast(job, rank, RAW(add_result(call, "bytes", bytes)), sizes[rank]));
  }
  return true;
}
DEFINE_ENTRY(cluster_share)
