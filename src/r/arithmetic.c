// Arithmetic on `values` that rounds alike on every platform, which R's own does not.
#include "view.h"

static double *copied_values(Call *call, R_xlen_t *count) {
  SEXP values = add_result(call, "values", Rf_duplicate(field(call->request, "values")));
  *count = Rf_xlength(values);
  return REAL(values);
}

static bool exps(Call *call) {
  R_xlen_t count = 0;
  double *values = copied_values(call, &count);
  for (R_xlen_t i = 0; i < count; i++)
    values[i] = isnan(values[i]) ? values[i] : exact_exp(values[i]);
  return true;
}
DEFINE_ENTRY(exps)

static bool logs(Call *call) {
  R_xlen_t count = 0;
  double *values = copied_values(call, &count);
  for (R_xlen_t i = 0; i < count; i++)
    values[i] = isfinite(values[i]) ? floored_log(values[i]) : values[i];
  return true;
}
DEFINE_ENTRY(logs)

// Each sum starts afresh where `runs`, if it is given, changes.
static bool running_sums(Call *call) {
  R_xlen_t count = 0;
  double *values = copied_values(call, &count);
  const double *runs = doubles_field(call->request, "runs");
  for (R_xlen_t i = 1; i < count; i++)
    values[i] += runs && runs[i] != runs[i - 1] ? 0 : values[i - 1];
  return true;
}
DEFINE_ENTRY(running_sums)
