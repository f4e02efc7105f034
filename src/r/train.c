// The entries for training.
#include <stdio.h>

#include "../core/monitor.h"
#include "../core/parallel.h"
#include "../core/sample.h"
#include "model.h"
#include "settings.h"

static bool open_monitor(Call *call, Monitor *monitor) {
  SEXP metrics = field(call->request, "metrics"), resumed = field(call->request, "resumed");
  *monitor = (Monitor){.booster = &call->booster,
                       .metric_count = Rf_length(metrics),
                       .event = int_field(call->request, "event") - 1,
                       .stop_after = int_field(field(call->request, "settings"), "stop_iter")};
  RESERVE(&call->job, monitor->metrics, monitor->metric_count);
  for (int32_t i = 0; i < monitor->metric_count; i++) {
    TRY(find_metric(&call->job, CHAR(STRING_ELT(metrics, i)), &monitor->metrics[i]));
  }
  return resumed == R_NilValue ||
         monitor_resume(monitor, int_field(resumed, "best_iter"),
                        double_field(resumed, "best_value"), double_field(resumed, "last_value"));
}

// What this fit has added, as an unprotected list.
static SEXP write_fit(const Monitor *monitor) {
  const Booster *booster = monitor->booster;
  const Binning *binning = &booster->training.binning;
  const char *names[] = {"ensemble",  "intercept", "history",    "rounds",
                         "best_iter", "cuts",      "cut_counts", ""};
  SEXP fit = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(fit, 0, write_ensemble(&booster->ensemble));
  SET_VECTOR_ELT(fit, 1, new_doubles(booster->intercept, booster->training.objective.output_count));
  SET_VECTOR_ELT(fit, 2, new_doubles(monitor->history, monitor->recorded));
  SET_VECTOR_ELT(fit, 3, Rf_ScalarInteger(booster->round));
  SET_VECTOR_ELT(fit, 4, Rf_ScalarInteger(monitor->best_round));
  SET_VECTOR_ELT(fit, 5, new_doubles(binning->cuts, binning->cut_count));
  SET_VECTOR_ELT(fit, 6, new_ints(binning->cut_counts, binning->count));
  UNPROTECT(1);
  return fit;
}

// Whether the function of that name says to stop, on any rank.
static bool is_told_to_stop(Call *call, const char *name, SEXP argument, bool *stops) {
  int64_t is_told = asks(call, name, argument);
  TRY(cluster_max(&call->job, &is_told));
  *stops |= is_told != 0;
  return true;
}

static bool train(Call *call) {
  Booster *booster = &call->booster;
  Monitor monitor;
  TRY(open_booster(call) && open_monitor(call, &monitor));
  int32_t last_round = int_field(field(call->request, "settings"), "trees");
  for (bool stops = false; !stops;) {
    int64_t before = monitor.recorded;
    TRY(booster_round(booster) && monitor_record(&monitor));
    stops = booster->round >= last_round || monitor_says_stop(&monitor);
    if (!stops && asks(call, "wants_checkpoint", R_NilValue))
      asks(call, "checkpoint", write_fit(&monitor));
    SEXP values = new_doubles(monitor.history + before, monitor.recorded - before);
    TRY(is_told_to_stop(call, "after_round", values, &stops));
  }
  add_result(call, "fit", write_fit(&monitor));
  return true;
}
DEFINE_ENTRY(train)

typedef struct {
  Monitor *monitors;
  int32_t rounds;
} Stretch;

static void run_stretch(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Stretch *stretch = context;
  Monitor *monitor = &stretch->monitors[task];
  while (monitor->booster->round < stretch->rounds) {
    if (!booster_round(monitor->booster) || !monitor_record(monitor)) return;
  }
}

static bool goes_on(void *unused) { return (void)unused, true; }

// Trains some `fits` in step, `stride` rounds at a time, until `after_stretch` says to stop. It
// gets their histories so far. If more than one may run `side_by_side`, none may call R.
static bool train_in_step(Call *call) {
  Job *job = &call->job;
  Stretch stretch = {NULL, 0};
  TRY(read_cluster(call) && open_parts(call, field(call->request, "fits")));
  int32_t count = call->part_count, last_round = int_field(call->request, "trees");
  RESERVE(job, stretch.monitors, count);
  job->threads = int_field(call->request, "side_by_side");
  for (int32_t i = 0; i < count; i++) {
    Call *part = &call->parts[i];
    if (!open_booster(part) || !open_monitor(part, &stretch.monitors[i])) return check_parts(call);
    if (job->threads > 1) part->job.may_continue = goes_on;
  }
  for (bool stops = false; !stops && stretch.rounds < last_round;) {
    stretch.rounds =
        (int32_t)min_i64(last_round, (int64_t)stretch.rounds + int_field(call->request, "stride"));
    if (job->threads > 1) parallel_for(job, count, INFINITY, run_stretch, &stretch);
    for (int32_t i = 0; i < count && check_parts(call); i++) run_stretch(&stretch, i, 0);
    TRY(check_parts(call) && job_poll(job));
    int64_t recorded = stretch.monitors[0].recorded;
    SEXP values = Rf_allocMatrix(REALSXP, (int)recorded, count);
    for (int32_t i = 0; i < count; i++)
      COPY(REAL(values) + i * recorded, stretch.monitors[i].history, recorded);
    TRY(is_told_to_stop(call, "after_stretch", values, &stops));
  }
  for (int32_t i = 0; i < count; i++) add_result(call, "fit", write_fit(&stretch.monitors[i]));
  return check_parts(call);
}
DEFINE_ENTRY(train_in_step)

// The metrics of scores that come as a request's offset.
static bool score(Call *call) {
  Monitor monitor;
  TRY(open_booster(call) && open_monitor(call, &monitor) && monitor_record(&monitor));
  add_result(call, "values", new_doubles(monitor.history, monitor.recorded));
  return true;
}
DEFINE_ENTRY(score)

// A hash of the values of a list of `tables`.
static bool fingerprint(Call *call) {
  SEXP tables = field(call->request, "tables");
  int32_t device = 0;
  read_runtime(call, &device);
  TRY(read_cluster(call));
  uint64_t hash = 0;
  for (int32_t i = 0; i < Rf_length(tables); i++) {
    Table table;
    TRY(read_table(&call->job, VECTOR_ELT(tables, i), &table));
    TRY(table_hash(&call->job, &table, &hash));
  }
  char text[17];
  snprintf(text, sizeof text, "%08x%08x", (unsigned)(hash >> 32), (unsigned)hash);
  add_result(call, "hash", Rf_mkString(text));
  return true;
}
DEFINE_ENTRY(fingerprint)

// Which of a rank's `rows` rows, from 0, are among the `size` that are held out for validation.
static bool hold_out(Call *call) {
  Sample sample;
  TRY(read_cluster(call) &&
      sample_rows(&call->job, purpose_key(seed_field(call->request), FOR_VALIDATION),
                  int_field(call->request, "rows"), int_field(call->request, "size"), &sample));
  add_result(call, "rows", new_ints(sample.rows, sample.count));
  return true;
}
DEFINE_ENTRY(hold_out)

// The `draw`-th random order of `rows` rows, from 1.
static bool shuffle(Call *call) {
  int32_t rows = int_field(call->request, "rows");
  int32_t *order = INTEGER(add_result(call, "order", Rf_allocVector(INTSXP, rows)));
  uint64_t key =
      tree_key(seed_field(call->request), FOR_SHUFFLE, -1, int_field(call->request, "draw"));
  for (int32_t i = 0; i < rows; i++) {
    uint64_t other = hash_with(key, (uint64_t)i) % ((uint64_t)i + 1);
    order[i] = i + 1;
    order[i] = order[other];
    order[other] = i + 1;
  }
  return true;
}
DEFINE_ENTRY(shuffle)
