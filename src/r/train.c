// The entries for training.
#include "../base/parallel.h"
#include "../boost/monitor.h"
#include "model.h"
#include "settings.h"
#include "tables.h"

static bool open_monitor(Call *call, Monitor *monitor) {
  SEXP metrics = field(call->request, "metrics"), resumed = field(call->request, "resumed");
  *monitor = (Monitor){.booster = &call->booster,
                       .metric_count = Rf_length(metrics),
                       .event = int_field(call->request, "event") - 1,
                       .stopper.patience = call->booster.settings.stop_iter};
  RESERVE(&call->job, monitor->metrics, monitor->metric_count);
  for (int32_t i = 0; i < monitor->metric_count; i++) {
    TRY(find_metric(&call->job, CHAR(STRING_ELT(metrics, i)), &monitor->metrics[i]));
  }
  Stopper earlier = {.best_round = int_field(resumed, "best_iter"),
                     .best_value = double_field(resumed, "best_value"),
                     .patience_from = int_field(resumed, "patience_from")};
  return resumed == R_NilValue ||
         monitor_resume(monitor, earlier, double_field(resumed, "last_value"));
}

// The weight of each set's labels.
static void write_weights(const Booster *booster, double *weights) {
  for (int32_t set = 0; set < SETS; set++) {
    weights[set] = 0;
    for (int32_t k = 0; booster->observed[set] && k < booster->training.objective.output_count; k++)
      weights[set] += booster->observed[set][k];
  }
}

// What this fit has added, as an unprotected list.
static SEXP write_fit(const Monitor *monitor, bool has_cuts) {
  const Booster *booster = monitor->booster;
  const Binning *binning = &booster->training.binning;
  const char *names[] = {"ensemble", "intercept",  "history",       "rounds",  "best_iter",
                         "cuts",     "cut_counts", "patience_from", "weights", ""};
  SEXP fit = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(fit, 0, write_ensemble(&booster->ensemble));
  SET_VECTOR_ELT(fit, 1, new_doubles(booster->intercept, booster->training.objective.output_count));
  SET_VECTOR_ELT(fit, 2, new_doubles(monitor->history, monitor->recorded));
  SET_VECTOR_ELT(fit, 3, Rf_ScalarInteger(booster->round));
  SET_VECTOR_ELT(fit, 4, Rf_ScalarInteger(monitor->stopper.best_round));
  if (has_cuts) SET_VECTOR_ELT(fit, 5, new_doubles(binning->cuts, binning->cut_count));
  SET_VECTOR_ELT(fit, 6, new_ints(binning->cut_counts, binning->count));
  SET_VECTOR_ELT(fit, 7, Rf_ScalarInteger(monitor->stopper.patience_from));
  write_weights(booster, REAL(SET_VECTOR_ELT(fit, 8, Rf_allocVector(REALSXP, SETS))));
  UNPROTECT(1);
  return fit;
}

// Whether the function of that name says to stop, on any rank.
static bool is_told_to_stop(Call *call, const char *name, SEXP argument, bool *stops) {
  int64_t is_told = call_predicate(call, name, argument);
  TRY(cluster_max(&call->job, &is_told));
  *stops |= is_told != 0;
  return true;
}

static bool train(Call *call) {
  Booster *booster = &call->booster;
  Monitor monitor;
  TRY(open_booster(call) && open_monitor(call, &monitor));
  int32_t last_round = booster->settings.trees;
  for (bool stops = false; !stops;) {
    int64_t before = monitor.recorded;
    TRY(booster_round(booster) && monitor_record(&monitor));
    stops = booster->round >= last_round || monitor_says_stop(&monitor);
    if (!stops && call_predicate(call, "wants_checkpoint", R_NilValue))
      call_predicate(call, "checkpoint", write_fit(&monitor, true));
    SEXP values = new_doubles(monitor.history + before, monitor.recorded - before);
    TRY(is_told_to_stop(call, "after_round", values, &stops));
  }
  add_result(call, "fit", write_fit(&monitor, true));
  return true;
}
DEFINE_ENTRY(train)

// About the most work that one fit does between two checks for early stopping.
#define STRIDE_CELLS 25e6

typedef struct {
  Monitor *monitors;
  int32_t rounds;  // that each is to reach
} Folds;

static void train_fold(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Folds *folds = context;
  Monitor *monitor = &folds->monitors[task];
  while (monitor->booster->round < folds->rounds) {
    if (!booster_round(monitor->booster) || !monitor_record(monitor)) return;
  }
}

// Each fit's history from the value `first` on, and its weights, as an unprotected list.
static SEXP write_scores(const Monitor *monitors, int32_t count, int64_t first) {
  const char *names[] = {"values", "weights", ""};
  int64_t length = monitors[0].recorded - first;
  SEXP scores = PROTECT(Rf_mkNamed(VECSXP, names));
  double *values = REAL(SET_VECTOR_ELT(scores, 0, Rf_allocMatrix(REALSXP, (int)length, count)));
  double *weights = REAL(SET_VECTOR_ELT(scores, 1, Rf_allocMatrix(REALSXP, SETS, count)));
  for (int64_t i = 0; i < count; i++) {
    COPY(values + i * length, monitors[i].history + first, length);
    write_weights(monitors[i].booster, weights + i * SETS);
  }
  UNPROTECT(1);
  return scores;
}

static bool always_continue(void *unused) { return (void)unused, true; }

// Trains some `fits` together, `stride` rounds at a time, until `after_rounds` says to stop. It
// gets their scores in those rounds. If more than one may run `side_by_side`, none may call R.
static bool train_folds(Call *call) {
  Job *job = &call->job;
  Folds folds = {NULL, 0};
  TRY(read_cluster(call) && open_parts(call, field(call->request, "fits")));
  int32_t count = call->part_count, last_round = int_field(call->request, "trees");
  RESERVE(job, folds.monitors, count);
  job->threads = int_field(call->request, "side_by_side");
  for (int32_t i = 0; i < count; i++) {
    Call *part = &call->parts[i];
    if (!open_booster(part) || !open_monitor(part, &folds.monitors[i])) return check_parts(call);
    if (job->threads > 1) part->job.may_continue = always_continue;
  }
  for (bool stops = false; !stops && folds.rounds < last_round;) {
    folds.rounds =
        (int32_t)min_i64(last_round, (int64_t)folds.rounds + int_field(call->request, "stride"));
    int64_t before = folds.monitors[0].recorded;
    if (job->threads > 1)
      TRY(parallel_for_long(job, count, STRIDE_CELLS * count, train_fold, &folds));
    for (int32_t i = 0; i < count && check_parts(call); i++) train_fold(&folds, i, 0);
    TRY(check_parts(call) && job_poll(job));
    TRY(is_told_to_stop(call, "after_rounds", write_scores(folds.monitors, count, before), &stops));
  }
  // Nothing goes on from these fits, and on wide data their cuts are as large as the data.
  for (int32_t i = 0; i < count; i++) add_result(call, "fit", write_fit(&folds.monitors[i], false));
  return check_parts(call);
}
DEFINE_ENTRY(train_folds)

// Early stopping on the `values` of the rounds after the `last`. The rest of the request is this
// entry's result for the rounds before, if there were any.
static bool early_stopping(Call *call) {
  SEXP request = call->request;
  int32_t best = int_field(request, "best"), round = int_field(request, "last");
  Stopper stopper = {int_field(request, "stop_iter"),      double_field(request, "least_gain"),
                     double_field(request, "first_value"), best,
                     double_field(request, "best_value"),  best};
  const double *values = doubles_field(request, "values");
  for (R_xlen_t i = 0;
       i < Rf_xlength(field(request, "values")) && !stopper_says_stop(&stopper, round); i++)
    stopper_record(&stopper, ++round, values[i]);
  add_result(call, "best", Rf_ScalarInteger(stopper.best_round));
  add_result(call, "last", Rf_ScalarInteger(round));
  add_result(call, "first_value", Rf_ScalarReal(stopper.first_value));
  add_result(call, "best_value", Rf_ScalarReal(stopper.best_value));
  add_result(call, "has_stopped", Rf_ScalarLogical(stopper_says_stop(&stopper, round)));
  return true;
}
DEFINE_ENTRY(early_stopping)

// The metrics of scores that come as a request's offset.
static bool score(Call *call) {
  Monitor monitor;
  TRY(open_booster(call) && open_monitor(call, &monitor) && monitor_record(&monitor));
  add_result(call, "values", new_doubles(monitor.history, monitor.recorded));
  return true;
}
DEFINE_ENTRY(score)
