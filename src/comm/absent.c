// What stands for MPI in a build without it.
#include "comm.h"

bool comm_is_built(void) { return false; }

bool comm_start(Job *job) {
  return job_fail(job,
                  "This gbt was built without MPI. Install one, such as Debian's libopenmpi-dev, "
                  "and then gbt again with `--configure-args=--with-mpi`.");
}

const Comm *comm_world(Job *job) {
  comm_start(job);
  return NULL;
}

void comm_begin(void) {}
void comm_withdraw(const char *reason) { (void)reason; }
void comm_stop(void) {}
