#include "settings.h"

#include "hooks.h"

uint64_t seed_field(SEXP list) { return (uint64_t)(int64_t)double_field(list, "seed"); }

static bool is_choice(SEXP list, const char *name, const char *choice) {
  return strcmp(string_field(list, name), choice) == 0;
}

// `interactions` is a list of column numbers, from 1.
static bool read_interactions(Job *job, SEXP request, BoostSettings *settings) {
  SEXP groups = field(request, "interactions");
  if (groups == R_NilValue) return true;
  int64_t words = feature_words(Rf_length(field(request, "levels")));
  uint32_t *sets = NULL;
  settings->interaction_count = Rf_length(groups);
  RESERVE(job, sets, settings->interaction_count * words);
  CLEAR(sets, settings->interaction_count * words);
  for (int32_t group = 0; group < settings->interaction_count; group++) {
    SEXP members = VECTOR_ELT(groups, group);
    for (int32_t i = 0; i < Rf_length(members); i++) {
      set_add(sets + group * words, (uint32_t)INTEGER_ELT(members, i) - 1);
    }
  }
  settings->interactions = sets;
  return true;
}

BinSettings read_bins(SEXP request) {
  SEXP list = field(request, "settings"), cuts = field(request, "cuts");
  return (BinSettings){.levels = ints_field(request, "levels"),
                       .directions = ints_field(request, "directions"),
                       .max_bins = int_field(list, "max_bins"),
                       .max_onehot = int_field(list, "max_onehot"),
                       .cat_smooth = double_field(list, "cat_smooth"),
                       .cuts = doubles_field(cuts, "values"),
                       .cut_counts = ints_field(cuts, "counts")};
}

static bool read_settings(Job *job, SEXP request, BoostSettings *settings) {
  SEXP list = field(request, "settings");
  *settings =
      (BoostSettings){.bins = read_bins(request),
                      .vector_leaves = is_choice(list, "leaves", "vector"),
                      .first_round = int_field(field(request, "resumed"), "rounds"),
                      .learn_rate = double_field(list, "learn_rate"),
                      .max_depth = int_field(list, "tree_depth"),
                      .max_leaves = int_field(list, "max_leaves"),
                      .min_n = int_field(list, "min_n"),
                      .penalty = {.l1 = double_field(list, "l1"),
                                  .l2 = double_field(list, "l2"),
                                  .max_step = double_field(list, "max_step"),
                                  .min_child_weight = double_field(list, "min_child_weight")},
                      .bias = {double_field(list, "split_noise"), double_field(list, "level_cost")},
                      .leaf_smooth = double_field(list, "leaf_smooth"),
                      .loss_reduction = double_field(list, "loss_reduction"),
                      .sample_size = double_field(list, "sample_size"),
                      .samples_by_gradient = is_choice(list, "sampling", "gradient"),
                      .mtry = int_field(list, "mtry"),
                      .mtry_by = is_choice(list, "mtry_by", "node")    ? MTRY_BY_NODE
                                 : is_choice(list, "mtry_by", "level") ? MTRY_BY_LEVEL
                                                                       : MTRY_BY_TREE,
                      .parallel_trees = int_field(list, "parallel_trees"),
                      .sketch = int_field(list, "sketch"),
                      .max_cat_group = int_field(list, "max_cat_group"),
                      .max_cached_nodes = int_field(request, "max_cached_nodes"),
                      .seed = seed_field(list),
                      .intercept = doubles_field(request, "intercept")};
  return read_objective(job, field(request, "objective"), &settings->objective) &&
         read_interactions(job, request, settings);
}

static Paging read_paging(SEXP request) {
  SEXP paging = field(request, "paging");
  return (Paging){double_field(paging, "device_memory"), int_field(paging, "concat_pages") != 0,
                  double_field(field(request, "settings"), "sample_size")};
}

bool open_booster(Call *call) {
  Job *job = &call->job;
  Booster *booster = &call->booster;
  Dataset sets[SETS];
  booster->job = job;
  booster->hooks = r_hooks;
  booster->training.paging = read_paging(call->request);
  booster->backend = read_runtime(call, &booster->device);
  return read_cluster(call) && read_settings(job, call->request, &booster->settings) &&
         read_dataset(job, field(call->request, "training"), &sets[TRAINING_SET]) &&
         read_dataset(job, field(call->request, "validation"), &sets[VALIDATION_SET]) &&
         booster_open(booster, sets);
}

bool open_forest(Call *call) {
  SEXP request = call->request, list = field(request, "settings");
  Forest *forest = &call->forest;
  forest->job = &call->job;
  forest->training.paging = read_paging(request);
  forest->backend = read_runtime(call, &forest->device);
  forest->settings = (ForestSettings){.bins = read_bins(request),
                                      .trees = int_field(list, "trees"),
                                      .first_tree = int_field(request, "first_tree"),
                                      .end_tree = int_field(request, "end_tree"),
                                      .max_depth = int_field(list, "tree_depth"),
                                      .min_n = int_field(list, "min_n"),
                                      .mtry = int_field(list, "mtry"),
                                      .sample_size = double_field(list, "sample_size"),
                                      .replaces = int_field(list, "replace") != 0,
                                      .max_cat_group = int_field(list, "max_cat_group"),
                                      .max_cached_nodes = int_field(request, "max_cached_nodes"),
                                      .subtree_rows = int_field(request, "subtree_rows"),
                                      .seed = seed_field(list)};
  Dataset set;
  return read_objective(forest->job, field(request, "objective"), &forest->settings.objective) &&
         read_dataset(forest->job, field(request, "training"), &set) && forest_open(forest, &set);
}
