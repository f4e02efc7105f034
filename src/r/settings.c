#include "settings.h"

#include "hooks.h"

uint64_t seed_field(SEXP list) { return (uint64_t)(int64_t)double_field(list, "seed"); }

// The place of the list's string among the `choices`; 0 if it has none of them.
static int32_t choice_field(SEXP list, const char *name, const char *const *choices) {
  for (int32_t i = 0; choices[i]; i++) {
    if (strcmp(string_field(list, name), choices[i]) == 0) return i;
  }
  return 0;
}

static Settings read_settings(SEXP request) {
  SEXP list = field(request, "settings");
#define READ_NUMBER(name) .name = double_field(list, #name),
#define READ_COUNT(name) .name = int_field(list, #name),
#define READ_FLAG(name) .name = int_field(list, #name) != 0,
#define READ_SEED(name) .name = seed_field(list),
#define READ_CHOICE(name, ...) \
  .name = choice_field(list, #name, (const char *const[]){__VA_ARGS__, NULL}),
  return (Settings){SETTINGS(READ_NUMBER, READ_COUNT, READ_FLAG, READ_SEED, READ_CHOICE)};
}

// `interactions` is a list of column numbers, from 1.
static bool read_interactions(Job *job, SEXP request, BoostInputs *inputs) {
  SEXP groups = field(request, "interactions");
  if (groups == R_NilValue) return true;
  int64_t words = feature_words(Rf_length(field(request, "levels")));
  uint32_t *sets = NULL;
  inputs->interaction_count = Rf_length(groups);
  RESERVE(job, sets, inputs->interaction_count * words);
  CLEAR(sets, inputs->interaction_count * words);
  for (int32_t group = 0; group < inputs->interaction_count; group++) {
    SEXP members = VECTOR_ELT(groups, group);
    for (int32_t i = 0; i < Rf_length(members); i++) {
      set_add(sets + group * words, (uint32_t)INTEGER_ELT(members, i) - 1);
    }
  }
  inputs->interactions = sets;
  return true;
}

BinSettings read_bins(SEXP request) {
  SEXP list = field(request, "settings"), cuts = field(request, "cuts");
  return (BinSettings){.levels = ints_field(request, "levels"),
                       .directions = ints_field(request, "directions"),
                       .max_bins = int_field(list, "max_bins"),
                       .max_onehot = int_field(list, "max_onehot"),
                       .cat_smooth = double_field(list, "cat_smooth"),
                       .is_all_dense = int_field(list, "linear_leaves") != 0,
                       .cuts = doubles_field(cuts, "values"),
                       .cut_counts = ints_field(cuts, "counts")};
}

bool read_booster(Call *call, Dataset *sets) {
  Job *job = &call->job;
  SEXP request = call->request;
  Booster *booster = &call->booster;
  booster->job = job;
  booster->hooks = r_hooks;
  booster->backend = read_runtime(call, &booster->device);
  booster->settings = read_settings(request);
  booster->inputs =
      (BoostInputs){.bins = read_bins(request), .intercept = doubles_field(request, "intercept")};
  return read_cluster(call) &&
         read_objective(job, field(request, "objective"), &booster->inputs.objective) &&
         read_interactions(job, request, &booster->inputs) &&
         read_dataset(job, field(request, "training"), &sets[TRAINING_SET]) &&
         read_dataset(job, field(request, "validation"), &sets[VALIDATION_SET]);
}

bool open_booster(Call *call) {
  Dataset sets[SETS];
  return read_booster(call, sets) && booster_open(&call->booster, sets) &&
         booster_start(&call->booster);
}

bool open_forest(Call *call) {
  SEXP request = call->request;
  Forest *forest = &call->forest;
  forest->job = &call->job;
  forest->backend = read_runtime(call, &forest->device);
  forest->settings = read_settings(request);
  forest->inputs = (ForestInputs){.bins = read_bins(request),
                                  .first_tree = int_field(request, "first_tree"),
                                  .end_tree = int_field(request, "end_tree"),
                                  .subtree_rows = int_field(request, "subtree_rows")};
  Dataset set;
  return read_objective(forest->job, field(request, "objective"), &forest->inputs.objective) &&
         read_dataset(forest->job, field(request, "training"), &set) && forest_open(forest, &set);
}
