#include "hooks.h"

#include "../model/outcome.h"

typedef struct {
  Call *call;
  View scores;
  MutableView planes;
  int32_t metric;
  int32_t set;
  double value;
} HookCall;

static void copy_columns(double *target, const View *scores) {
  int64_t rows = scores->shape.extent[0];
  for (int64_t k = 0; k < scores->shape.extent[1]; k++)
    COPY(target + k * rows, matrix_column(scores, 0, k), rows);
}

static SEXP copy_scores(const View *scores) {
  SEXP copy = Rf_allocMatrix(REALSXP, (int)scores->shape.extent[0], (int)scores->shape.extent[1]);
  copy_columns(REAL(copy), scores);
  return copy;
}

// The R side has checked what the user's function gave, and gives every plane in one double vector.
static SEXP call_gradients(void *data) {
  const HookCall *hook = data;
  SEXP function = field(hook->call->request, "custom_gradients");
  SEXP scores = PROTECT(copy_scores(&hook->scores));
  SEXP planes = PROTECT(Rf_eval(PROTECT(Rf_lang2(function, scores)), R_BaseEnv));
  COPY((double *)hook->planes.data, REAL_RO(planes), shape_size(&hook->planes.shape));
  UNPROTECT(3);
  return R_NilValue;
}

static bool gradients(void *owner, View scores, MutableView planes) {
  HookCall hook = {.call = owner, .scores = scores, .planes = planes};
  return call_back(owner, call_gradients, &hook);
}

static SEXP call_metric(void *data) {
  HookCall *hook = data;
  SEXP function = field(hook->call->request, "custom_metric");
  SEXP responses = PROTECT(copy_scores(&hook->scores));
  SEXP metric = PROTECT(Rf_ScalarInteger(hook->metric + 1));
  SEXP set = PROTECT(Rf_ScalarInteger(hook->set + 1));
  SEXP expression = PROTECT(Rf_lang4(function, metric, set, responses));
  hook->value = Rf_asReal(Rf_eval(expression, R_BaseEnv));
  UNPROTECT(4);
  return R_NilValue;
}

static bool metric(void *owner, int32_t index, int32_t set, View scores, double *value) {
  Call *call = owner;
  double *cells = NULL;
  RESERVE(&call->job, cells, shape_size(&scores.shape));
  copy_columns(cells, &scores);
  MutableView responses = mutable_matrix(cells, scores.shape.extent[0], scores.shape.extent[1]);
  HookCall hook = {.call = call, .scores = view_of(responses), .metric = index, .set = set};
  TRY(invert_link(&call->job, &call->booster.training.objective, responses) &&
      call_back(call, call_metric, &hook));
  job_free(&call->job, cells);
  *value = hook.value;
  return true;
}

const Hooks r_hooks = {gradients, metric};
