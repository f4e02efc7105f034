// XGBoost rounds values and thresholds to single precision before it compares them.
#include "view.h"

static float nearest_float(double x) {
  return (float)larger(-(double)FLT_MAX, smaller(x, (double)FLT_MAX));
}

// For each of `values`, the `nearest` float, and the `least` double that rounds to that or above.
static bool round_to_floats(Call *call) {
  const double *values = doubles_field(call->request, "values");
  R_xlen_t count = Rf_xlength(field(call->request, "values"));
  double *nearest = REAL(add_result(call, "nearest", Rf_allocVector(REALSXP, count)));
  double *least = REAL(add_result(call, "least", Rf_allocVector(REALSXP, count)));
  for (R_xlen_t i = 0; i < count; i++) {
    float own = nearest_float(values[i]);
    double middle = ((double)own + (double)nextafterf(own, -INFINITY)) / 2;
    nearest[i] = own;
    least[i] = isinf(middle) || (float)middle == own ? middle : nextafter(middle, INFINITY);
  }
  return true;
}
DEFINE_ENTRY(round_to_floats)
