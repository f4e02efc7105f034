// The entries that train a batch of boosted models, and that score predictions.
#include "../cuda/gpu.h"
#include "model.h"
#include "settings.h"
#include "tables.h"

static bool read_monitor(Call *call, Monitor *monitor) {
  SEXP metrics = field(call->request, "metrics");
  monitor->booster = &call->booster;
  monitor->metric_count = Rf_length(metrics);
  monitor->event = int_field(call->request, "event") - 1;
  RESERVE(&call->job, monitor->metrics, monitor->metric_count);
  for (int32_t i = 0; i < monitor->metric_count; i++) {
    TRY(find_metric(&call->job, CHAR(STRING_ELT(metrics, i)), &monitor->metrics[i]));
  }
  return true;
}

// Each fit is a part of the call.
static Call *part_of(const Fit *fit) { return fit_job(fit)->owner; }

static bool always_continue(void *unused) { return (void)unused, true; }

static bool describe_fit(const Schedule *schedule, Fit *fit) {
  if (fit->state != FIT_CLOSED) return true;
  Call *part = part_of(fit);
  fit->state = FIT_DESCRIBED;
  part->booster.resident_backend = schedule->resident;
  TRY(read_booster(part, fit->sets) && read_monitor(part, &fit->monitor));
  if (schedule->workers > 1) {
    part->job.threads = 1;
    part->job.may_continue = always_continue;
  }
  return true;
}

static bool resume_candidate(const Schedule *schedule, Candidate *candidate, SEXP resumed) {
  Stopper earlier = {.best_round = int_field(resumed, "best_iter"),
                     .best_value = double_field(resumed, "best_value"),
                     .patience_from = int_field(resumed, "patience_from")};
  return describe_fit(schedule, candidate->fits) &&
         candidate_resume(candidate, earlier, double_field(resumed, "last_value"));
}

// Each of the request's `candidates` takes the next `count` of its `fits`.
static bool read_candidates(Call *call) {
  Schedule *schedule = &call->schedule;
  SEXP list = field(call->request, "candidates");
  Fit *fits = NULL;
  RESERVE(&call->job, fits, call->part_count);
  RESERVE(&call->job, schedule->candidates, Rf_length(list));
  for (int32_t first = 0; schedule->candidate_count < Rf_length(list);) {
    SEXP own = VECTOR_ELT(list, schedule->candidate_count);
    SEXP resumed = field(call->parts[first].request, "resumed");
    int32_t round = int_field(resumed, "rounds");
    Candidate *candidate = &schedule->candidates[schedule->candidate_count++];
    *candidate = (Candidate){.fits = fits + first,
                             .fit_count = int_field(own, "count"),
                             .first_round = round,
                             .round = round,
                             .last_round = int_field(own, "trees"),
                             .stride = int_field(own, "stride"),
                             .stopper = {.patience = int_field(own, "patience"),
                                         .least_gain = double_field(own, "least_gain")}};
    for (int32_t end = first + candidate->fit_count; first < end; first++) {
      Call *part = &call->parts[first];
      part->booster = (Booster){.job = &part->job, .round = round};
      fits[first] = (Fit){.monitor.booster = &part->booster};
    }
    if (resumed != R_NilValue) TRY(resume_candidate(schedule, candidate, resumed));
  }
  return true;
}

static bool read_schedule(Call *call) {
  SEXP request = call->request;
  bool is_resident = field(request, "resident_gpu") != R_NilValue;
  call->job.threads = int_field(request, "threads");
  call->schedule = (Schedule){.job = &call->job,
                              .workers = int_field(request, "workers"),
                              .width = int_field(request, "width"),
                              .most_open = int_field(request, "most_open"),
                              .seconds = double_field(request, "seconds"),
                              .resident = is_resident ? gpu_resident_backend() : NULL,
                              .device = int_field(request, "resident_gpu")};
  return read_cluster(call) && open_parts(call, field(request, "fits")) && read_candidates(call);
}

// What a fit has added, as an unprotected list. Cuts that were given are shared, and not copied.
static SEXP write_fit(const Candidate *candidate, const Fit *fit) {
  const char *names[] = {"ensemble", "intercept",  "history",       "rounds",  "best_iter",
                         "cuts",     "cut_counts", "patience_from", "weights", ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  SEXP cuts = field(field(part_of(fit)->request, "cuts"), "values");
  SET_VECTOR_ELT(list, 0, write_ensemble(&fit_booster(fit)->ensemble));
  SET_VECTOR_ELT(list, 1, new_doubles(fit->intercept, fit->outputs));
  SET_VECTOR_ELT(list, 2, new_doubles(fit->monitor.history, fit->monitor.recorded));
  SET_VECTOR_ELT(list, 3, Rf_ScalarInteger(fit_round(fit)));
  SET_VECTOR_ELT(list, 4, Rf_ScalarInteger(candidate->stopper.best_round));
  SET_VECTOR_ELT(
      list, 5, cuts != R_NilValue ? cuts : new_doubles(fit->binning.cuts, fit->binning.cut_count));
  SET_VECTOR_ELT(list, 6, new_ints(fit->binning.cut_counts, fit->binning.count));
  SET_VECTOR_ELT(list, 7, Rf_ScalarInteger(candidate->stopper.patience_from));
  SET_VECTOR_ELT(list, 8, new_doubles(fit->weights, SETS));
  UNPROTECT(1);
  return list;
}

static SEXP write_fits(const Candidate *candidate) {
  SEXP list = PROTECT(Rf_allocVector(VECSXP, candidate->fit_count));
  for (int32_t i = 0; i < candidate->fit_count; i++)
    SET_VECTOR_ELT(list, i, write_fit(candidate, &candidate->fits[i]));
  UNPROTECT(1);
  return list;
}

// The candidate's round, and each fit's weights and history since round `before`, unprotected.
static SEXP write_scores(const Candidate *candidate, int32_t before) {
  const char *names[] = {"round", "values", "weights", ""};
  int32_t count = candidate->fit_count;
  int64_t length = (int64_t)(candidate->round - before) * candidate->fits->round_values;
  SEXP scores = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(scores, 0, Rf_ScalarInteger(candidate->round));
  double *values = REAL(SET_VECTOR_ELT(scores, 1, Rf_allocMatrix(REALSXP, (int)length, count)));
  double *weights = REAL(SET_VECTOR_ELT(scores, 2, Rf_allocMatrix(REALSXP, SETS, count)));
  for (int64_t i = 0; i < count; i++) {
    COPY(values + i * length, values_after(candidate, &candidate->fits[i], before), length);
    COPY(weights + i * SETS, candidate->fits[i].weights, SETS);
  }
  UNPROTECT(1);
  return scores;
}

// Tells the candidate's functions, in `hooks`, of any new rounds. One that ends is handed over and
// freed. The function `after_rounds` may stop it, on any rank.
static bool report(Call *call, Candidate *candidate, SEXP hooks) {
  int32_t before = candidate->round;
  if (candidate->has_ended) return true;
  candidate_update(candidate);
  if (candidate->round == before) return true;
  if (!candidate->has_ended && call_predicate(hooks, "wants_checkpoint", R_NilValue))
    call_predicate(hooks, "checkpoint", write_fit(candidate, candidate->fits));
  int64_t is_told = field(hooks, "after_rounds") != R_NilValue &&
                    call_predicate(hooks, "after_rounds", write_scores(candidate, before));
  TRY(cluster_max(&call->job, &is_told));
  candidate->has_ended |= is_told != 0;
  if (!candidate->has_ended) return true;
  TRY(check_parts(call));
  call_predicate(hooks, "on_end", write_fits(candidate));
  for (int32_t i = 0; i < candidate->fit_count; i++) close_call(part_of(&candidate->fits[i]));
  return true;
}

static bool train_slices(Call *call) {
  Schedule *schedule = &call->schedule;
  SEXP hooks = field(call->request, "candidates");
  while (schedule_choose(schedule) && schedule->chosen_count > 0) {
    for (int32_t i = 0; i < schedule->chosen_count; i++)
      TRY(describe_fit(schedule, schedule->chosen[i]));
    TRY(schedule_run(schedule) && check_parts(call) && job_poll(&call->job));
    for (int32_t i = schedule->first; i < schedule->end; i++)
      TRY(report(call, &schedule->candidates[i], VECTOR_ELT(hooks, i)));
  }
  return true;
}

static bool train(Call *call) {
  if (read_schedule(call)) train_slices(call);
  return check_parts(call);
}
DEFINE_ENTRY(train)

// The metrics of scores that come as a request's offset.
static bool score(Call *call) {
  Monitor monitor = {0};
  TRY(open_booster(call) && read_monitor(call, &monitor) && monitor_record(&monitor, NULL));
  add_result(call, "values", new_doubles(monitor.history, monitor.recorded));
  return true;
}
DEFINE_ENTRY(score)
