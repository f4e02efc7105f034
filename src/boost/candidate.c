#include "candidate.h"

#include "boost.h"

// The first metric, with its sign turned so that lower is better.
static double watched(const Candidate *candidate, double value) {
  return higher_is_better[candidate->fits->monitor.metrics[0]] ? -value : value;
}

bool candidate_resume(Candidate *candidate, Stopper earlier, double last_value) {
  Stopper *stopper = &candidate->stopper;
  Fit *fit = candidate->fits;
  int32_t round = candidate->round;
  if (stopper->patience == 0) return true;
  double value = 0;
  TRY(fit_open(fit) && booster_start(fit_booster(fit)) &&
      monitor_score(&fit->monitor, 0, VALIDATION_SET, NULL, &value));
  stopper_record(stopper, round, watched(candidate, value));
  if (value != last_value) return true;
  stopper->best_round = earlier.best_round;
  stopper->best_value = watched(candidate, earlier.best_value);
  if (round - earlier.best_round < stopper->patience) stopper->patience_from = earlier.best_round;
  if (earlier.patience_from > 0) stopper->patience_from = earlier.patience_from;
  return true;
}

static int64_t stopping_round(const Candidate *candidate) {
  if (candidate->stopper.patience == 0) return candidate->last_round;
  return min_i64(candidate->last_round, stopper_last_round(&candidate->stopper));
}

int32_t candidate_target(const Candidate *candidate) {
  int64_t round = candidate->round;
  return (int32_t)clamp_i64(stopping_round(candidate), round + 1, round + candidate->stride);
}

// Each fit counts by the weight of its validation rows, as in fold_means() in R.
static double mean_after(const Candidate *candidate, int32_t round) {
  double weight = 0, mean = 0;
  for (int32_t i = 0; i < candidate->fit_count; i++)
    weight += candidate->fits[i].weights[VALIDATION_SET];
  for (int32_t i = 0; i < candidate->fit_count; i++) {
    const Fit *fit = &candidate->fits[i];
    mean += values_after(candidate, fit, round)[fit->monitor.metric_count] *
            (fit->weights[VALIDATION_SET] / weight);
  }
  return mean;
}

void candidate_update(Candidate *candidate) {
  int64_t reached = INT32_MAX;
  for (int32_t i = 0; i < candidate->fit_count; i++)
    reached = min_i64(reached, fit_round(&candidate->fits[i]));
  for (; candidate->round < reached; candidate->round++) {
    int32_t done = candidate->round + 1;
    if (candidate->stopper.patience == 0) {
      candidate->stopper.best_round = done;
    } else {
      stopper_record(&candidate->stopper, done,
                     watched(candidate, mean_after(candidate, candidate->round)));
    }
    candidate->has_ended = done >= stopping_round(candidate);
  }
}
