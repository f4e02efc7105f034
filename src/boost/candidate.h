// Fits that stop at one round, on the mean of their validation scores: the folds of one choice of
// settings, or a single fit.
#ifndef GBT_BOOST_CANDIDATE_H
#define GBT_BOOST_CANDIDATE_H

#include "fit.h"
#include "stopper.h"

// Zero it, set all but the last field, and make each fit's round the candidate's.
typedef struct {
  Fit *fits;
  int32_t fit_count;
  int32_t first_round;  // how many an earlier model has done
  int32_t round;        // that all of its fits have reached
  int32_t last_round;
  int32_t stride;   // the most rounds that a fit may be ahead of it
  Stopper stopper;  // with no patience it never stops, and the last round is the best
  bool has_ended;
} Candidate;

// Goes on from an earlier model, whose best round stands if its `last_value` is what is watched
// now. Unless its `patience_from` is known, its patience starts afresh if it had run out. The one
// fit must be described.
bool candidate_resume(Candidate *candidate, Stopper earlier, double last_value);

// The round that its fits may reach before it is updated. It cannot stop any sooner.
int32_t candidate_target(const Candidate *candidate);

// Takes in the rounds that all of its fits have now done.
void candidate_update(Candidate *candidate);

// A fit's part of the history for the round after `round`.
static inline const double *values_after(const Candidate *candidate, const Fit *fit,
                                         int32_t round) {
  return fit->monitor.history + (int64_t)(round - candidate->first_round) * fit->round_values;
}

#endif
