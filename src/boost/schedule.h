// Trains a batch of models in slices of time. Earlier candidates go first, and only a bounded
// number of fits are open at once. No model depends on when, where or beside which others it
// trains.
#ifndef GBT_BOOST_SCHEDULE_H
#define GBT_BOOST_SCHEDULE_H

#include <stdatomic.h>

#include "candidate.h"

// Zero it, and set the fields down to `device`.
typedef struct {
  Job *job;
  Candidate *candidates;
  int32_t candidate_count;
  int32_t workers;    // fits that train side by side; with more than one, none may call the owner
  int32_t width;      // the most fits in a slice
  int32_t most_open;  // no fewer than that
  double seconds;     // of a slice, which has at least one round
  const ResidentBackend *resident;  // if the fits stay on a device for whole rounds; else null
  int32_t device;

  int32_t first;  // the candidates that may be in training
  int32_t end;
  Fit **chosen;
  int32_t chosen_count;
  atomic_bool *is_claimed;  // [chosen]
  double deadline;
  ResidentDevice *resident_device;
  ResidentRun *runs;  // [chosen]
} Schedule;

// Lists the fits of the next slice, and pauses others to make room. None are left when all the
// candidates have ended. The caller must describe those that are closed.
bool schedule_choose(Schedule *schedule);

// Trains them. A fit that fails says so in its own job.
bool schedule_run(Schedule *schedule);

// After the fits have been closed.
void schedule_close(Schedule *schedule);

#endif
