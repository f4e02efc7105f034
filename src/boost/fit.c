#include "fit.h"

#include "boost.h"

static int64_t set_scores_size(const Fit *fit, int32_t set) {
  return fit->sets[set].table.rows * fit->outputs;
}

// Its scores take the place of the intercept and the offset.
static bool reopen(Fit *fit) {
  Booster *booster = fit_booster(fit);
  double *zeros = NULL, *scores = fit->scores;
  RESERVE(booster->job, zeros, fit->outputs);
  CLEAR(zeros, fit->outputs);
  booster->inputs.intercept = zeros;
  booster->inputs.bins.cuts = fit->binning.cuts;
  booster->inputs.bins.cut_counts = fit->binning.cut_counts;
  for (int32_t set = 0; set < SETS; scores += set_scores_size(fit, set++)) {
    if (fit->sets[set].table.rows == 0) continue;
    fit->sets[set].offset =
        view_of(mutable_matrix(scores, fit->sets[set].table.rows, fit->outputs));
  }
  return booster_open(booster, fit->sets);
}

bool fit_open(Fit *fit) {
  if (fit->state == FIT_OPEN) return true;
  fit->state = FIT_OPEN;
  if (fit->scores) return reopen(fit);
  Booster *booster = fit_booster(fit);
  TRY(booster_open(booster, fit->sets));
  fit->intercept = booster->intercept;
  fit->outputs = booster->training.objective.output_count;
  fit->binning = booster->training.binning;
  fit->round_values = monitored_sets(&fit->monitor) * fit->monitor.metric_count;
  for (int32_t set = 0; set < SETS; set++) {
    for (int32_t k = 0; booster->observed[set] && k < fit->outputs; k++)
      fit->weights[set] += booster->observed[set][k];
  }
  return true;
}

bool fit_train_round(Fit *fit) {
  Booster *booster = fit_booster(fit);
  return fit_open(fit) && booster_start(booster) && booster_round(booster) &&
         monitor_record(&fit->monitor, NULL);
}

static bool keep_scores(Fit *fit) {
  Booster *booster = fit_booster(fit);
  RESERVE(booster->job, fit->scores,
          set_scores_size(fit, TRAINING_SET) + set_scores_size(fit, VALIDATION_SET));
  double *kept = fit->scores;
  for (int32_t set = 0; set < SETS; set++) {
    int64_t rows = fit->sets[set].table.rows;
    View scores;
    if (rows == 0) continue;
    TRY(booster_read_scores(booster, set, &scores));
    for (int32_t k = 0; k < fit->outputs; k++, kept += rows)
      COPY(kept, matrix_column(&scores, 0, k), rows);
  }
  return true;
}

static void free_working_memory(Fit *fit) {
  Booster *booster = fit_booster(fit);
  booster_close(booster);
#define ENSEMBLE_ARRAY(type, name) booster->ensemble.name,
  const void *kept[] = {
    ENSEMBLE_ARRAYS(ENSEMBLE_ARRAY) fit->monitor.history,
    fit->monitor.metrics,
    fit->intercept,
    fit->binning.cuts,
    fit->binning.cut_counts,
    fit->scores
  };
  job_free_all_but(booster->job, kept, sizeof kept / sizeof *kept);
  *booster = (Booster){.job = booster->job, .ensemble = booster->ensemble, .round = booster->round};
  fit->state = FIT_CLOSED;
}

bool fit_pause(Fit *fit) {
  TRY(fit->state != FIT_OPEN || keep_scores(fit));
  TRY(job_check_files(fit_job(fit)));
  free_working_memory(fit);
  return true;
}

void fit_close(Fit *fit) {
  fit->scores = NULL;
  if (job_check_files(fit_job(fit))) free_working_memory(fit);
}
