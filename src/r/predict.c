// The entry for prediction.
#include "../core/outcome.h"
#include "model.h"

static bool read_predictor(Call *call, const Table *table, Predictor *predictor) {
  Job *job = &call->job;
  SEXP intercept = field(call->request, "intercept");
  EnsembleView model;
  TRY(read_ensemble(job, field(call->request, "ensemble"), &model));
  *predictor = (Predictor){.outputs = Rf_length(intercept),
                           .width = int_field(call->request, "width"),
                           .intercept = REAL_RO(intercept),
                           .tree_count = int_field(call->request, "trees")};
  return predictor_pack(job, &model, INTEGER_RO(field(call->request, "levels")),
                        table->column_count, predictor);
}

// `what` is "link", "response" or "leaf". Results go straight into the matrix that R gets.
static bool predict(Call *call) {
  Job *job = &call->job;
  const char *what = string_field(call->request, "what");
  int32_t device = 0;
  const Backend *backend = read_runtime(call, &device);
  Dataset rows;
  Predictor predictor;
  Objective objective;
  TRY(read_objective(job, field(call->request, "objective"), &objective));
  TRY(read_dataset(job, call->request, &rows));
  TRY(read_predictor(call, &rows.table, &predictor));

  bool wants_leaves = strcmp(what, "leaf") == 0;
  int32_t columns = wants_leaves ? predictor.tree_count : predictor.outputs;
  SEXP result =
      add_result(call, "values",
                 Rf_allocMatrix(wants_leaves ? INTSXP : REALSXP, (int)rows.table.rows, columns));
  if (Rf_xlength(result) == 0) return true;
  MutableView out = {wants_leaves ? (void *)INTEGER(result) : (void *)REAL(result),
                     wants_leaves ? ELEMENT_I32 : ELEMENT_F64,
                     shape_matrix(rows.table.rows, columns)};
  TRY(backend->predict(job, device, &predictor, &rows, out));
  return strcmp(what, "response") != 0 || invert_link(job, &objective, out);
}
DEFINE_ENTRY(predict)
