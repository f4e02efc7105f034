// The entries that read a saved model.
#include "../model/few_rows.h"
#include "../model/node_sums.h"
#include "../model/outcome.h"
#include "../model/shap.h"
#include "../model/voting.h"
#include "model.h"

// R has checked them.
static bool read_cuts(Job *job, SEXP list, Cuts *cuts) {
  int32_t columns = Rf_length(field(list, "counts")), *starts = NULL;
  TRY(model_requires(job, columns > 0, "cuts"));
  const int32_t *counts = ints_field(list, "counts");
  RESERVE(job, starts, columns + 1LL);
  starts[0] = 0;
  for (int32_t j = 0; j < columns; j++) starts[j + 1] = starts[j] + counts[j];
  *cuts = (Cuts){doubles_field(list, "values"), starts, columns};
  return true;
}

static bool read_model(Call *call, EnsembleView *model, Predictor *predictor) {
  SEXP trees = field(call->request, "model"), intercept = field(trees, "intercept");
  *predictor = (Predictor){.outputs = Rf_length(intercept),
                           .width = int_field(trees, "width"),
                           .intercept = REAL_RO(intercept),
                           .tree_count = int_field(trees, "trees")};
  return read_ensemble(&call->job, field(trees, "ensemble"), model) &&
         model_check_lengths(&call->job, model, predictor) &&
         (!is_linear(model) || read_cuts(&call->job, field(trees, "cuts"), &predictor->cuts));
}

static bool pack_model(Call *call, const EnsembleView *model, Predictor *predictor) {
  SEXP levels = field(field(call->request, "model"), "levels");
  return predictor_pack(&call->job, model, INTEGER_RO(levels), Rf_length(levels), predictor);
}

static bool read_predictor(Call *call, EnsembleView *model, Predictor *predictor) {
  return read_model(call, model, predictor) && pack_model(call, model, predictor);
}

// `what` is "link", "response", "leaf", or for a forest "votes", which may be for `quantiles` or
// `times`. Results go straight into the matrix that R gets, after the first class if it
// `has_complement`.
static bool predict(Call *call) {
  Job *job = &call->job;
  const char *what = string_field(call->request, "what");
  Dataset rows;
  EnsembleView model;
  Predictor predictor;
  Voting voting = {
      .job = job, .predictor = &predictor, .times = doubles_field(call->request, "times")};
  voting.level_count = Rf_length(field(call->request, voting.times ? "times" : "quantiles"));
  voting.predict = read_runtime(call, &voting.device)->predict;
  TRY(read_dataset(job, call->request, &rows) && read_model(call, &model, &predictor));
  if (voting.level_count > 0) TRY(read_points(job, field(call->request, "points"), &voting.points));

  bool wants_leaves = strcmp(what, "leaf") == 0, votes = strcmp(what, "votes") == 0;
  int32_t columns = wants_leaves ? predictor.tree_count
                                 : predictor.outputs * (int32_t)max_i64(1, voting.level_count);
  int32_t spare = columns == 1 && int_field(call->request, "has_complement");
  SEXP result = add_large_result(
      call, "values",
      Rf_allocMatrix(wants_leaves ? INTSXP : REALSXP, (int)rows.table.rows, columns + spare));
  if (Rf_xlength(result) == 0) return pack_model(call, &model, &predictor);
  MutableView out = {
      wants_leaves ? (void *)INTEGER(result) : (void *)(REAL(result) + spare * rows.table.rows),
      wants_leaves ? ELEMENT_I32 : ELEMENT_F64, shape_matrix(rows.table.rows, columns)};
  if (rows.table.rows <= FEW_ROWS && voting.level_count == 0 &&
      score_few_rows(&model, &predictor, &rows, out)) {
    TRY(!votes || average_votes(&voting, &rows, out));
  } else {
    TRY(pack_model(call, &model, &predictor));
    TRY(votes ? forest_vote(&voting, &rows, out)
              : voting.predict(job, voting.device, &predictor, &rows, out));
  }
  Objective objective;
  if (strcmp(what, "response") == 0) {
    TRY(read_objective(job, field(call->request, "objective"), &objective) &&
        invert_link(job, &objective, out));
  }
  if (spare) complement_shares(job, mutable_matrix(REAL(result), rows.table.rows, 2));
  return true;
}
DEFINE_ENTRY(predict)

// The responses of a matrix of `scores`.
static bool responses(Call *call) {
  int32_t device = 0;
  Objective objective;
  read_runtime(call, &device);
  SEXP values = add_result(call, "values", Rf_duplicate(field(call->request, "scores")));
  return read_objective(&call->job, field(call->request, "objective"), &objective) &&
         invert_link(&call->job, &objective,
                     mutable_matrix(REAL(values), Rf_nrows(values), objective.output_count));
}
DEFINE_ENTRY(responses)

// What a linear leaf reads in each bin of a predictor with these `cuts`, from the missing one.
static bool bin_levels(Call *call) {
  int32_t count = Rf_length(field(call->request, "cuts"));
  double *levels = REAL(add_result(call, "levels", Rf_allocVector(REALSXP, count + 2LL)));
  for (int32_t bin = 0; bin < count + 2; bin++)
    levels[bin] = bin_level(doubles_field(call->request, "cuts"), count, bin);
  return true;
}
DEFINE_ENTRY(bin_levels)

// R gives the values their dimensions, whose product may be too large for a matrix's columns.
static bool shap(Call *call) {
  Table table;
  EnsembleView model;
  Predictor predictor;
  ShapRequest request = {.job = &call->job,
                         .model = &model,
                         .predictor = &predictor,
                         .scale = double_field(call->request, "scale"),
                         .has_pairs = int_field(call->request, "interactions") != 0};
  request.explain = read_runtime(call, &request.device)->explain;
  TRY(read_table(&call->job, field(call->request, "table"), &table) &&
      read_predictor(call, &model, &predictor));
  int64_t cells = (int64_t)table.column_count * (request.has_pairs ? table.column_count : 1) *
                  predictor.outputs;
  SEXP values = add_large_result(call, "values", Rf_allocVector(REALSXP, table.rows * cells));
  SEXP baseline = add_result(call, "baseline", Rf_allocVector(REALSXP, predictor.outputs));
  return explain(&request, &table, mutable_matrix(REAL(values), table.rows, cells), REAL(baseline));
}
DEFINE_ENTRY(shap)

static bool node_sums(Call *call) {
  EnsembleView model;
  Predictor predictor;
  TRY(read_predictor(call, &model, &predictor));
  SEXP cover = add_result(call, "cover", Rf_allocVector(REALSXP, predictor.node_count));
  SEXP gain = add_result(call, "gain", Rf_allocVector(REALSXP, predictor.node_count));
  return sum_up_nodes(&call->job, &model, &predictor, REAL(cover), REAL(gain));
}
DEFINE_ENTRY(node_sums)
