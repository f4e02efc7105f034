// Finds a few labels among many levels. R's match() would first copy the levels, or hash them.
#include "view.h"

// R keeps one copy of each string in an encoding, so equal labels have one address. Levels are
// usually sorted, but a bisection that fails proves nothing.
static int32_t find_label(SEXP label, const SEXP *levels, int32_t count) {
  int32_t at = 0;
  for (int32_t span = count; span > 1; span -= span / 2) {
    at += strcmp(CHAR(levels[at + span / 2]), CHAR(label)) <= 0 ? span / 2 : 0;
  }
  if (count > 0 && levels[at] == label) return at + 1;
  for (at = 0; at < count; at++) {
    if (levels[at] == label) return at + 1;
  }
  return NA_INTEGER;
}

// As match(), for `labels` and `levels` in UTF-8.
static bool match_labels(Call *call) {
  SEXP labels = field(call->request, "labels"), levels = field(call->request, "levels");
  int32_t *codes = INTEGER(add_result(call, "codes", Rf_allocVector(INTSXP, Rf_length(labels))));
  for (int32_t i = 0; i < Rf_length(labels); i++) {
    codes[i] = find_label(STRING_ELT(labels, i), STRING_PTR_RO(levels), Rf_length(levels));
  }
  return true;
}
DEFINE_ENTRY(match_labels)
