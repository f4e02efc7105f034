// The entries for training.
#include "train.h"

#include "../core/outcome.h"
#include "../core/sample.h"
#include "../maths/rng.h"
#include "model.h"

static uint64_t seed_of(SEXP list) { return (uint64_t)(int64_t)double_field(list, "seed"); }

static bool read_settings(Job *job, SEXP request, BoostSettings *settings) {
  SEXP list = field(request, "settings"), intercept = field(list, "intercept");
  *settings =
      (BoostSettings){.outputs = int_field(request, "outputs"),
                      .vector_leaves = strcmp(string_field(list, "leaves"), "vector") == 0,
                      .rounds = int_field(list, "trees"),
                      .stop_after = int_field(list, "stop_iter"),
                      .learn_rate = double_field(list, "learn_rate"),
                      .max_depth = int_field(list, "tree_depth"),
                      .min_n = int_field(list, "min_n"),
                      .penalty = {.l1 = double_field(list, "l1"),
                                  .l2 = double_field(list, "l2"),
                                  .max_step = double_field(list, "max_step"),
                                  .min_child_weight = double_field(list, "min_child_weight")},
                      .loss_reduction = double_field(list, "loss_reduction"),
                      .sample_size = double_field(list, "sample_size"),
                      .mtry = int_field(list, "mtry"),
                      .max_bins = int_field(list, "max_bins"),
                      .max_onehot = int_field(list, "max_onehot"),
                      .max_cat_group = int_field(list, "max_cat_group"),
                      .max_cached_nodes = int_field(request, "max_cached_nodes"),
                      .seed = seed_of(list),
                      .intercept = intercept == R_NilValue ? NULL : REAL_RO(intercept),
                      .levels = INTEGER_RO(field(request, "levels"))};
  return find_loss(job, string_field(list, "loss"), &settings->loss);
}

bool open_booster(Call *call) {
  Job *job = &call->job;
  Booster *booster = &call->booster;
  Dataset sets[SETS];
  booster->job = job;
  booster->backend = read_runtime(call, &booster->device);
  return read_settings(job, call->request, &booster->settings) &&
         read_dataset(job, field(call->request, "training"), &sets[TRAINING_SET]) &&
         read_dataset(job, field(call->request, "validation"), &sets[VALIDATION_SET]) &&
         booster_open(booster, sets);
}

static void report_round(SEXP progress, const Booster *booster) {
  const double *losses = booster->history[booster->history[VALIDATION_SET] != NULL];
  SEXP loss = PROTECT(Rf_ScalarReal(losses[booster->rounds - 1]));
  Rf_eval(PROTECT(Rf_lang2(progress, loss)), R_BaseEnv);
  UNPROTECT(2);
}

static bool train(Call *call) {
  Booster *booster = &call->booster;
  SEXP progress = field(call->request, "progress");
  TRY(open_booster(call));
  while (!booster_is_done(booster)) {
    TRY(booster_round(booster));
    if (progress != R_NilValue) report_round(progress, booster);
  }
  const double *validation = booster->history[VALIDATION_SET];
  add_result(call, "ensemble", write_ensemble(&booster->ensemble));
  add_result(call, "intercept", new_doubles(booster->intercept, booster->settings.outputs));
  add_result(call, "train", new_doubles(booster->history[TRAINING_SET], booster->rounds));
  add_result(call, "validation", new_doubles(validation, validation ? booster->rounds : 0));
  add_result(call, "best_iter", Rf_ScalarInteger(booster->best_round));
  return true;
}
DEFINE_ENTRY(train)

// Which of `rows` rows are held out for validation, from 0.
static bool hold_out(Call *call) {
  int32_t size = int_field(call->request, "size");
  SEXP chosen = add_result(call, "rows", Rf_allocVector(INTSXP, size));
  return sample_rows(&call->job, purpose_key(seed_of(call->request), FOR_VALIDATION),
                     int_field(call->request, "rows"), size, INTEGER(chosen));
}
DEFINE_ENTRY(hold_out)
