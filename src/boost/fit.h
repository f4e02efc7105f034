// One model of a batch. It holds working memory only while it is open, and may be closed and opened
// again between rounds.
#ifndef GBT_BOOST_FIT_H
#define GBT_BOOST_FIT_H

#include "monitor.h"

// Each time, the caller describes a closed fit: its booster's first fields, `sets` and `monitor`.
typedef enum { FIT_CLOSED, FIT_DESCRIBED, FIT_OPEN } FitState;

typedef struct {
  FitState state;
  Dataset sets[SETS];
  Monitor monitor;
  int32_t target;  // the round to which it may train now

  // These are known once it has been open. Like its ensemble and history, they outlast closing.
  double *intercept;
  int32_t outputs;
  Binning binning;  // only its cuts and their counts
  double weights[SETS];
  int32_t round_values;  // that a round adds to the history
  double *scores;        // [set][output][row], while it is closed before its end
} Fit;

static inline Booster *fit_booster(const Fit *fit) { return fit->monitor.booster; }

static inline Job *fit_job(const Fit *fit) { return fit_booster(fit)->job; }

static inline int32_t fit_round(const Fit *fit) { return fit_booster(fit)->round; }

// Does nothing to one that is open.
bool fit_open(Fit *fit);

// Takes one round on the booster's back end, and scores it.
bool fit_train_round(Fit *fit);

// Closes it, and keeps its scores so that it can go on.
bool fit_pause(Fit *fit);

void fit_close(Fit *fit);

#endif
