// The entry for growing a forest.
#include "../forest/collect_points.h"
#include "../forest/out_of_bag.h"
#include "model.h"
#include "settings.h"

static bool keep_points(Call *call, const Predictor *predictor, const double *quantiles,
                        Voting *out_of_bag) {
  const Forest *forest = &call->forest;
  Points points = {.level_length = (int64_t)out_of_bag->level_count * predictor->outputs};
  RESERVE(&call->job, points.level, points.level_length);
  TRY(collect_points(forest, predictor, &points));
  out_of_bag->points = points_view(&points);
  TRY(!quantiles || calibrate_levels(forest, *out_of_bag, quantiles, points.level));
  add_result(call, "points", write_points(&points));
  return true;
}

static bool score_out_of_bag(Call *call, const Predictor *predictor) {
  const Forest *forest = &call->forest;
  const Dataset *set = &forest->training.sets[TRAINING_SET];
  SEXP settings = field(call->request, "settings");
  const double *quantiles = doubles_field(settings, "quantiles");
  Predictor skipping = *predictor;
  skipping.bag_rate = forest->forest_training.bag.rate[0];
  Voting voting = {.job = &call->job,
                   .predict = forest->backend->predict,
                   .device = forest->device,
                   .predictor = &skipping,
                   .level_count = Rf_length(field(settings, "quantiles"))};
  if (int_field(call->request, "keeps_points"))
    TRY(keep_points(call, predictor, quantiles, &voting));
  int columns = predictor->outputs * (quantiles ? voting.level_count : 1);
  SEXP predictions =
      add_result(call, "oob", Rf_allocMatrix(REALSXP, (int)set->table.rows, columns));
  MutableView out = mutable_matrix(REAL(predictions), set->table.rows, columns);
  double *error = REAL(add_result(call, "oob_error", Rf_allocVector(REALSXP, 1)));
  return forest_vote(&voting, set, out) && out_of_bag_error(forest, quantiles, view_of(out), error);
}

static bool forest(Call *call) {
  Forest *forest = &call->forest;
  SEXP settings = field(call->request, "settings");
  TRY(open_forest(call));
  while (forest->inputs.first_tree + forest->trees_grown < forest->inputs.end_tree) {
    TRY(forest_grow(forest));
    call_predicate(call->request, "after_batch", Rf_ScalarInteger(forest->trees_grown));
  }
  forest_close(forest);
  TRY(read_cluster(call) && forest_join(forest));
  add_result(call, "ensemble", write_ensemble(&forest->ensemble));

  add_result(call, "cat_smooth", new_doubles(forest->cat_smooth, forest->training.binning.count));

  Predictor predictor;
  TRY(forest_pack(forest, &predictor));
  if (int_field(settings, "importance")) {
    SEXP importance =
        add_result(call, "importance", Rf_allocVector(REALSXP, forest->training.binning.count));
    TRY(permutation_importance(forest, &predictor, REAL(importance)));
  }
  return score_out_of_bag(call, &predictor);
}
DEFINE_ENTRY(forest)
