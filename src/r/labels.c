// Passes over an outcome that R would take several times as long for.
#include "view.h"

// Gives each of a factor's `codes` its entry of `classes`.
static bool class_labels(Call *call) {
  SEXP factor = field(call->request, "codes");
  const int32_t *codes = INTEGER_RO(factor);
  const double *classes = doubles_field(call->request, "classes");
  uint32_t levels = (uint32_t)Rf_length(field(call->request, "classes"));
  R_xlen_t count = Rf_xlength(factor);
  double *labels = REAL(add_large_result(call, "labels", Rf_allocVector(REALSXP, count)));
  for (R_xlen_t i = 0; i < count; i++) {
    uint32_t level = (uint32_t)codes[i] - 1;
    labels[i] = level < levels ? classes[level] : NA_REAL;
  }
  return true;
}
DEFINE_ENTRY(class_labels)

// Of the `values` that are not missing.
static bool label_range(Call *call) {
  enum { WIDTH = 8 };
  const double *values = doubles_field(call->request, "values");
  R_xlen_t count = Rf_xlength(field(call->request, "values"));
  double lowest[WIDTH], highest[WIDTH];
  for (int32_t lane = 0; lane < WIDTH; lane++) lowest[lane] = -(highest[lane] = -INFINITY);
  for (R_xlen_t first = 0; first < count; first += WIDTH) {
    for (int64_t lane = 0; lane < min_i64(WIDTH, count - first); lane++) {
      double value = values[first + lane];
      lowest[lane] = value < lowest[lane] ? value : lowest[lane];
      highest[lane] = value > highest[lane] ? value : highest[lane];
    }
  }
  for (int32_t lane = 1; lane < WIDTH; lane++) {
    lowest[0] = smaller(lowest[0], lowest[lane]);
    highest[0] = larger(highest[0], highest[lane]);
  }
  add_result(call, "lowest", Rf_ScalarReal(lowest[0]));
  add_result(call, "highest", Rf_ScalarReal(highest[0]));
  return true;
}
DEFINE_ENTRY(label_range)
