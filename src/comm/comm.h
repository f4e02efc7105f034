// This process's part in an MPI job. A build without MPI links absent.c instead.
#ifndef GBT_COMM_COMM_H
#define GBT_COMM_COMM_H

#include "../base/cluster.h"

bool comm_is_built(void);

// Starts MPI, unless something else has. Every rank calls it.
bool comm_start(Job *job);

// Null, with the job failed, unless MPI is running.
const Comm *comm_world(Job *job);

// Before work that the ranks do together.
void comm_begin(void);

// Makes that work fail on the other ranks, unless it has already.
void comm_withdraw(const char *reason);

// Stops MPI, if it was started here.
void comm_stop(void);

#endif
